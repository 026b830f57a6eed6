"""A reply without what a model wraps it in. Each way to mark an answer becomes "Answer: ..."."""

import re

_STATED = "\nAnswer: \\1\n"
_ANY_VALUE = (
    "response|reply|output|prediction|object|item|label|category|class|location|letter|caption"
)
"""JSON keys that do not say what their value is about."""
_LETTER = r'"(?:letter|option|choice|label|answer)"\s*:\s*"([A-Z])"'
_TEXT = r'"(?:text|value|(?:option|choice|answer)(?:_text)?)"\s*:\s*"([^"\n]*)"'
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE | re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}", r"\1"),
        (r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2"),
        (r"\{,\}", ","),
        (r"\$\$?(\\boxed\{[^{}]*\})\$\$?", r"\1"),
        (r"(?<!\\)\$([^$\s]+)\$|\\[][()]", r"\1"),
        (r"\\([%$ ])", r"\1"),
        (r"\\boxed\{([^{}]*)\}", r"<answer>\1</answer>"),
        (r"<\|begin_of_box\|>", "<answer>"),
        (r"<\|end_of_box\|>", "</answer>"),
        (r"<\|\w+\|>|</?s>|<(?:end_of_\w+|eos)>|</?(?:b|i|em|strong|p)>|```\w*", " "),
        # A box inside a sentence is part of that sentence, which may deny it.
        (r"<answer>\s*", " Answer: "),
        (r"</answer>", " "),
        # An option's letter and its text are both read, since they must agree.
        (rf"\{{\s*(?:{_LETTER}\s*,\s*{_TEXT}|{_TEXT}\s*,\s*{_LETTER})\s*\}}", r"\1\4: \2\3"),
        (r'"(?:final[_ ])?answer"\s*:\s*("[^"\n]*"|\[[^][]*\]|[^,}\n]+),?', _STATED),
        (r"'answer'\s*:\s*('[^'\n]*'|[^,}\n]+),?", _STATED),
        # Any other lone key is read as words, since {"bus": "blue"} says nothing of the van.
        (
            rf"""\A\s*\{{\s*["'](?:{_ANY_VALUE}|([\w ]+))["']\s*:"""
            r"""\s*("[^"\n]*"|'[^'\n]*'|\[[^][]*\]|[-\w.]+)\s*\}\s*\Z""",
            r"\1 is \2",
        ),
        (r'"\w+"\s*:\s*(?:"[^"\n]*"|[\d.]+),?|[{}]', " "),
        # A table that leads up to a sentence is working.
        (r"(?:^\|.*\|\n)+(?=\n*[^|\n])|((?:^\|.*\|\n)+)", r"\1"),
        (r"\A\s*(?:assistant|model)\s*[:\n]", ""),
        (r"(?:正确|正確)?(?:答案|正解|答え|정답)[是は은为為]?|[选選][择擇]?(?=[A-Z])", " Answer: "),
        (r"(?<=[A-Z])(?:です|입니다)", ""),
        (r"\*\*|`|(?<![\w*])[*_]+(?=\w)|(?<=[^\W_])[*_]+(?![\w*])", ""),
        (r"^[ \t]*(?:#+|[*•]|-(?! \W?\d[\d,.]*\W?$)) ", ""),
        (r"\[", "("),
        (r"\]", ")"),
    )
]
_NUMBERED = re.compile(r"(?im)^[ \t]*(?:\d\d?[.)]|step \d+[.:]) (?=\S)")


def final_text(text: str) -> str:
    """Without any reasoning block. One that never closes leaves nothing of itself."""
    return text.rpartition("</think>")[2].partition("<think>")[0].strip()


def is_cut_off(reply: str) -> bool:
    """Whether it ends inside a think block, where what came before is only a draft."""
    return "<think>" in reply.rpartition("</think>")[2]


def plain(text: str) -> str:
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    unnumbered, items = _NUMBERED.subn("", text)
    return (unnumbered if items > 1 else text).strip()

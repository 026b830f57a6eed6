"""Whether a question already says in what form it is to be answered."""

import re

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[\n。\uff1f])")
_REPLY = re.compile(r"(?i)\b(?:answer|reply|respond|response|output)\b|回答|作答")
_FORM = re.compile(
    r"(?i)\b(?:words?|phrase|letters?|sentences?|number|integer|digits?|options?|yes|true|json|xml"
    r"|format|tags?|boxed|only|directly|short|brief(?:ly)?|brevity|concise(?:ly)?|succinct(?:ly)?"
    r"|terse|compact|quick|detail(?:ed)?)\b|词|字母|选项|直接|简"
)
_ORDER = re.compile(
    r"(?i)\W*(?:please )?(?:(?:be|keep it) (?:very )?(?:brief|short|concise|succinct)"
    r"|(?:just |say |use |in )*(?:yes or no|(?:one|a single) (?:word|letter|sentence))"
    r"(?: only)?\W*$"
    r"|(?:return|give|write|format|use)\b.*\b(?:json|letter of the|option'?s? letter)\b)"
)


def is_instruction(sentence: str) -> bool:
    asks = sentence.rstrip().endswith(("?", "\uff1f"))
    return bool(
        _ORDER.match(sentence) or (not asks and _REPLY.search(sentence) and _FORM.search(sentence))
    )


def instructions(question: str) -> list[str]:
    """Its sentences on the form of the answer, such as "Answer yes or no."."""
    return list(filter(is_instruction, _SENTENCE_END.split(question)))

"""Reading an answer as a person would: "Yes, there is one." is yes, and "Two dogs" is 2."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from askance.questions.words import FUNCTION_WORDS, NUMBERS, normal, singular, word_set, words

_SAME = {"grey": "gray", "colour": "color", **{word: str(n) for n, word in enumerate(NUMBERS)}}
_RELATIONS = word_set("on in under above below behind beside inside outside up down")
_REFUSAL = re.compile(
    r"(?i)\b(no (idea|way|one (can|knows))|un(known|clear|answerable|sure)|not (sure|certain)"
    r"|(cannot|can.t|unable to|hard to) (tell|say|be determined|determine|answer)|don.t know)\b"
)
_NUMBER = r"-?\d+(?:[.,:/]\d+)*"


def terms(text: str) -> list[str]:
    """The words that carry meaning, in one spelling. Numbers and signs stay whole."""
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text.casefold())
    found = re.findall(rf"(?<!\w){_NUMBER}(?!\w)|\w+(?:[+#-]+(?!\w))?", text)
    spelled = [_SAME.get(word) or re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", word) for word in found]
    return [singular(word) for word in spelled if word not in ("a", "an", "the")] or spelled


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.search(text))


def yes_or_no(text: str) -> str | None:
    said = words(text)
    if said and said[0] in ("yes", "no", "true", "false"):
        return "yes" if said[0] in ("yes", "true") else "no"
    stated = re.search(r"answer is (yes|no)\b", " ".join(said))
    return stated[1] if stated else None


def sole_number(text: str) -> str | None:
    numbers = {term for term in terms(text) if re.fullmatch(_NUMBER, term)}
    if not numbers and {"no", "none"} & set(words(text)):
        return "0"
    return numbers.pop() if len(numbers) == 1 else None


def _within(part: list[str], whole: list[str]) -> bool:
    return bool(part) and f" {' '.join(part)} " in f" {' '.join(whole)} "


def sole_option(text: str, options: Sequence[str]) -> str | None:
    """The option that the text is, or else the only one that it mentions."""
    said = terms(text)
    if exact := [option for option in options if terms(option) == said]:
        return exact[0]
    if "not" in said:
        return None
    named = [option for option in options if _within(terms(option), said)]
    named = [a for a in named if not any(a != b and _within(terms(a), terms(b)) for b in named)]
    return named[0] if len(named) == 1 else None


def chosen(text: str, choices: Sequence[str]) -> str | None:
    """The choice that a reply picks, by letter or by its words. None if that is unclear."""
    letters = ascii_uppercase[: len(choices)]
    marked = re.findall(
        r"^\W*([A-Za-z])\W*$|^([A-Z])(?:[.):]\s| is (?:the )?(?:correct|right))|"
        r"\(([A-Z])\)|(?i:answer(?: is)?:?|option)\s+([A-Z])\b",
        text.strip(),
    )
    picked = {"".join(groups).upper() for groups in marked} & set(letters)
    if len(picked) > 1 or re.search(r"\b[A-Z]\)? (?:or|and) \(?[A-Z]\b", text):
        return None
    if picked and re.search(rf"\b(?i:not|isn.t) (?i:option )?\(?[{letters}]\b", text):
        return None
    if picked:
        return choices[letters.index(picked.pop())]
    last = re.search(rf"(?<!not) ([{letters}])\W*$", text)  # "I would say B."
    return sole_option(text, choices) or (choices[letters.index(last[1])] if last else None)


def same_answer(first: str, second: str, question: str = "") -> bool:
    """Whether two free answers say the same, leaving aside words repeated from the question."""
    if normal(first) == normal(second) and terms(first) == terms(second):
        return True
    relations = [_RELATIONS & set(words(text)) for text in (first, second)]
    if all(relations) and relations[0] != relations[1]:
        return False
    ignored = (FUNCTION_WORDS - {"no", "not"}) | {"color"}
    given = set(terms(question))
    one, other = ([term for term in terms(text) if term not in ignored] for text in (first, second))
    one, other = ([term for term in some if term not in given] or some for some in (one, other))
    listed = "and" in words(first) or "and" in words(second)
    return bool(one) and (set(one) == set(other) if listed else one == other)

"""Whether a text is one clear question. What it is about, and how hard it is, play no part."""

import re
from collections import Counter
from itertools import pairwise

from askance.english.instructions import instructions
from askance.english.words import FUNCTION_WORDS, word_set, words

AUXILIARIES = word_set("is are was were do does did can could has have had will would should")
_ASKING = word_set("what what's which who who's whom whose where where's when why how")
_COMMANDS = word_set("name count identify list give state tell find read")
_UNFINISHED = word_set("the a an and or but than")
_SECOND_QUESTION = re.compile(
    r"[?!] |(?<=[a-z]{3})[.:] (?=[A-Z])|,? (?:and|or) (?:what|why|how|where|when|which|who) "
    r"(?:is|are|does|do|did|many|colou?r|kind)\b|, (?:and|or) (?:is|are|does|do|has)\b"
)
WORDS = range(3, 46)


def bare_question(question: str) -> str:
    """Without any instruction on how to answer."""
    for sentence in instructions(question):
        question = question.replace(sentence, "").strip() or question
    return question.strip()


def asks_whether(question: str) -> bool:
    """Whether yes or no answers it."""
    said = words(question)
    return bool(said) and said[0] in AUXILIARIES and "or" not in said


def offered(question: str) -> list[str]:
    """The options of "Is it red or blue?" and "Which is it: the cup, the bowl or the pan?"."""
    before, found, last = question.rstrip("?").rpartition(" or ")
    if not found:
        return []
    _, *listed = re.split("[,:] ", before.rstrip(","))
    if listed and _ASKING & {*words(before)[:1]}:
        return [re.sub("^(?:the|an?) ", "", option) for option in (*listed, last)]
    after = [word for word in words(last) if word not in ("the", "a", "an", "to", "on")]
    return words(before)[-1:] + after[:1]


def flaw(question: str) -> str | None:
    said = words(question)
    clauses = [words(clause)[:2] for clause in question.split(",")]
    opens = any(_ASKING & {*start} or AUXILIARIES & {*start[:1]} for start in clauses)
    commands = bool(said) and said[0] in _COMMANDS and question.endswith(".")
    if not (commands or (opens and question.endswith("?"))):
        return "not a question"
    if _SECOND_QUESTION.search(question):
        return "compound question"
    content = Counter(word for word in said if word not in FUNCTION_WORDS)
    pairs = Counter(pair for pair in pairwise(said) if not FUNCTION_WORDS.issuperset(pair))
    loops = max([*content.values(), *pairs.values()], default=0) > 2
    stutters = any(first == second for first, second in pairwise(said))
    if len(said) not in WORDS or said[-1] in _UNFINISHED or loops or stutters:
        return "garbled question"
    return None

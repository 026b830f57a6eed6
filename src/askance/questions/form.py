"""What can be told from a question's and an answer's words alone, before any model is asked."""

import re

from askance.questions.phrases import ABSTRACT, COLOURS, UNCOUNTED, noun_phrases, tokens
from askance.questions.reading import CLOSED, Reading
from askance.questions.words import FUNCTION_WORDS, content_words, singular, word_set, words
from askance.scoring.score import canonical, is_refusal, yes_or_no

_ASKS = word_set(
    "what which who whose where when how is are does do can has have in on at of to from between"
)
_OPINION = word_set(
    "why you your might could would should likely probably think feel best purpose mood used"
)
_NO_ANSWER = r"(?i)\b(not visible|nothing|none)\b"


def flaw(question: str) -> str | None:
    """What keeps a model's own text from being one plain question."""
    said = words(question)
    if not said or not question.endswith("?") or said[0] not in _ASKS | {"what's"}:
        return "not a question"
    if re.search(r"[?.!:] |(?i:\b(and|or) (what|why|how|where|which|is|are|does|has)\b)", question):
        return "compound question"
    if _OPINION & set(said):
        return "a matter of opinion"
    content = [word for word in said if word not in FUNCTION_WORDS]
    dangling = said[-1] in ("the", "a", "an", "and", "or", "that", "is", "for")
    if not 4 <= len(said) <= 24 or len(set(content)) < len(content) or dangling:
        return "garbled question"
    parts, phrases = tokens(question), noun_phrases(question)
    for phrase in phrases:
        verb, owns = parts[phrase.start - 1], parts[phrase.stop : phrase.stop + 1] == ["'s"]
        joined = "and" in parts or phrase.opener in ("'s", "both")
        if verb in ("is", "does") and phrase.is_plural and not joined:
            return "garbled question"
        if verb == "are" and not (phrase.is_plural or owns or joined or phrase.head in ABSTRACT):
            return "garbled question"
    return None


def is_vague(question: str, reading: Reading) -> bool:
    """Whether a free question about a photo leaves open what to look at, or what to say of it."""
    if reading.kind in CLOSED:
        return False
    parts, phrases = tokens(question), noun_phrases(question)
    if not reading.things or {"they", "he", "she", "them", "not", "and"} & set(parts):
        return True
    if parts[0] in ("is", "are", "does", "do") and "or" in parts:
        return True  # "Is the seat up or down?" gets the first option, in every view.
    if reading.form == "yes-no" and UNCOUNTED & {singular(name) for name in reading.things}:
        return True  # "Is the stove in the kitchen?"
    if reading.form == "open" and not reading.assumed and reading.kind != "attribute":
        return True  # "What is on a table?"
    if all(name.rpartition(" ")[2] in UNCOUNTED for name in reading.things):
        return reading.kind != "attribute"
    if any(phrase.opener == "'s" and phrase.head in ABSTRACT for phrase in phrases):
        return True  # "The table's background".
    if len(reading.things) > 3 or parts.count("is") + parts.count("are") > 2:
        return True  # Clauses piled up: no probe confirms all that they assume.
    # "What is the laptop on the desk?" names a thing and asks nothing of it.
    named = {at for phrase in phrases for at in range(phrase.start, phrase.stop)}
    asked = {part for at, part in enumerate(parts) if at not in named and part.isalpha()}
    subject = next((p for p in phrases if p.start and parts[p.start - 1] in ("is", "are")), None)
    return bool(
        parts[0] == "what"
        and subject
        and subject.head not in ABSTRACT
        and asked <= FUNCTION_WORDS | {"object"}
        and parts[-2] not in asked
    )


def says_nothing(question: str, reading: Reading, answer: str) -> bool:
    """Whether the answer dodges the question, repeats it, or is of the wrong sort."""
    if reading.form == "number" or re.search(
        r"(?i)\b(date|year|percent\w*|total|price)\b", question
    ):
        return answer == "0" or not re.search(r"\d", canonical(answer))
    if reading.form != "open" or " or " in question:
        return False
    said = set(words(answer))
    if {"color", "colour", "colors", "colours"} & set(words(question)):
        return not COLOURS & said
    new = content_words(answer) - content_words(question) - ABSTRACT - (COLOURS - {"orange"})
    return not new or is_refusal(answer) or bool(re.search(_NO_ANSWER, answer) or yes_or_no(answer))

"""A reply as clauses, each with the part that it plays."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from askance.scoring.expected import Expected, Named, Token, is_frame
from askance.scoring.terms import terms
from askance.scoring.vocabulary import (
    AUXILIARIES,
    CONCLUSIONS,
    CONDITIONS,
    CONTRASTS,
    HEDGES,
    NEGATIONS,
    PLACES,
    PRONOUNS,
    REASONS,
)

_REFUSAL = re.compile(
    r"\b(no (idea|clue|way|ones? (can|knows))|un(known|clear|answerable|sure|certain)|ambiguous"
    r"|not (\w+ )?(sure|certain|clear|confident|know|enough)|insufficient"
    r"|i doubt|doubtful|i give (up|_$)"
    r"|(not|unable|hard|difficult|impossible) (\w+ ){0,2}(tell|say|determined?|confirm|verify"
    r"|identify|make out|know|decide)|(can not|unable to) (answer|help|read|count)"
    r"|(not|unable to) (see|view|access)($| (any |this |your )?(image|picture|photo)))"
)
_CORRECTION = re.compile(
    r"(oh |oops |hmm |no |or |um )*(wait( no)?|actually( no)?|sorry|oops|correction"
    r"|my (mistake|bad)|hold on|scratch that|never mind|just kidding"
    r"|i (was wrong|made mistake|take that back))$"
    r"|(oh |no |or )*(wait |actually |i meant?\b|make that |on 2nd (thought|look)"
    r"|(up)?on (reflection|closer (look|inspection))|let me (correct|recount|reconsider)"
    r"|looking again)"
)
# Phrases, each put in the one word that does its job.
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\b(?:correct|right|best|most (?:likely|\w+ate)) (?:answer|option|choice)\b", "answer"),
        (r"\b([A-Z]\)? (?:is|seems|looks)) right\b", r"\1 correct"),
        (r"\b(yes|no) (?=(?:the|it|there|they|he|she|i|this|that)\b)", r"\1, "),
        (r"\A(yes|no): (?=[a-z]+ [a-z])", r"\1, "),
        (r"\b(?:based on|judging (?:by|from)|according to)\b", ", because"),
        (r",? \bas (?=(?:it|they|there|he|she|you|seen|shown|indicated)\b)|, as ", ", because "),
        (r"\b(?:rather than|instead of|as opposed to)\b", ", not"),
        (r"\bif I had to (?:guess|choose|pick)|\b(?:no|without a) doubt|\bin all\b", "surely"),
        (
            r"\b(?:most likely|surely|best guess|(?:about|around|approximately|roughly)(?= \W?\d))",
            "",
        ),
        (r"\bapproximately |\broughly |[~≈] ?(?=\W?\d)", ""),
        (r"\b(looks?|seems?) like\b", r"\1"),
        (r"\b(go|going) with\b", "choose"),
        (
            r"\b(?:from|with) (?=(?:the|this|a) (?:image|picture|photo|chart|graph|value|total))",
            "in ",
        ),
        (
            r"\b(?:in (?:conclusion|summary|short)|(?:that|which) (?:makes|gives|means)"
            r"|making|leaving(?= \d))\b",
            "so",
        ),
        (r"\bwhich (?:matches|corresponds to|is) (?=option|choice|\(?[A-Z]\b)", "so "),
        (r"\bwhich (?:suggests|indicates)\b", "so"),
        (r"(?:^|(?<=[.,] ))given\b", "because"),
        (r"\bmade (?:out of|from)\b", "made of"),
        (r"\ba (?:slice|piece|game|bunch|group|pair|herd|flock) of\b", "a"),
        (r"(\b(?:add|subtract|divid|multiply|summ)ing\b[^\n]{0,60}) (?:gives|we get)\b", r"\1, so"),
        (r"(\bplus\b[^\n]{0,60}) (?:makes|equals)\b", r"\1, so"),
        (r"(?<!answer )\bwill be\b", "is afterwards"),
        (r"\bI (?:think|believe) so\b|^of course(?=\W*$)", "yes"),
        (r"\bnot at all\b", "not"),
        (
            r"\b(?:(?:I )?hope (?:this|that) helps|let me know|feel free|would you like)[^.!?\n]*",
            "",
        ),
    )
]
_SENTENCE_ENDS = frozenset(".!?\n")
_PAUSES = frozenset(",;()—")
_OPENERS = CONCLUSIONS | CONTRASTS | REASONS
_EVIDENCE = frozenset(["suggests", "suggest", "suggesting", "indicating"])
_CLOUDS = NEGATIONS | HEDGES | CONDITIONS


@dataclass(frozen=True)
class Clause:
    tokens: tuple[Token, ...]
    opener: Token = ""
    """The word that joins it on, such as "so", "but" or "because"."""
    supposed: bool = False
    """Whether its sentence is a question or has a condition."""

    @property
    def text(self) -> str:
        """With a blank for each possible answer, whose own words play no part."""
        return " ".join(token if isinstance(token, str) else "_" for token in self.tokens)

    @property
    def refuses(self) -> bool:
        return bool(_REFUSAL.search(self.text))


def standing(reply: str, expected: Expected) -> list[Clause]:
    """The clauses that no later correction takes back."""
    for pattern, replacement in _REWRITES:
        # What the row's own answers say is left for `mark` to find.
        if not any(pattern.search(text) for text in expected.texts):
            reply = pattern.sub(replacement, reply)
    found: list[Clause] = []
    for sentence in _sentences(expected.mark(terms(reply, expected.literal))):
        supposed = sentence[-1] == "?" or not CONDITIONS.isdisjoint(sentence)
        for clause in _clauses([token for token in sentence if token not in _SENTENCE_ENDS]):
            if correction := _CORRECTION.match(clause.text):
                found = []
                clause = Clause(clause.tokens[len(correction[0].split()) :])
            elif clause.text in ("no", "nope") and found:
                found = []
                continue
            if clause.opener == "because" and "why" in expected.question and not found:
                clause = Clause(clause.tokens)
            if clause.tokens:
                found.append(replace(clause, supposed=supposed))
    return found


def _sentences(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    sentence: list[Token] = []
    for token in tokens:
        if token == "\n" and sentence[-1:] in ([":"], ["is"]):
            continue
        sentence.append(token)
        if token in _SENTENCE_ENDS:
            yield sentence
            sentence = []
    if sentence:
        yield sentence


def _clauses(sentence: Sequence[Token]) -> Iterator[Clause]:
    words: list[Token] = []
    opener: Token = ""
    for at, token in enumerate(sentence):
        ahead = sentence[at + 1 : at + 6]
        if _runs_on(token, words, ahead):
            continue
        if token == "but" and _excepts(words, ahead):
            token = "except"
        if token in _EVIDENCE and words and _CLOUDS.isdisjoint(words[-12:]):
            yield Clause(tuple(words), "because")  # "The tub suggests that this is a bathroom."
            words, opener = [], ""
        if token in _PAUSES or token in _OPENERS or _begins_anew(token, words, ahead):
            if words:
                yield Clause(tuple(words), opener)
            if token in _OPENERS or token == "=":
                opener = "so" if token == "=" else token
            elif words:
                opener = ""
            words = [token] if token in ("answer", "not") else []
            if token == "answer" and sentence[at - 1] == "final":
                words.insert(0, "final")
        elif words or token != "and":
            words.append(token)
    if words:
        yield Clause(tuple(words), opener)


def _runs_on(token: Token, words: Sequence[Token], ahead: Sequence[Token]) -> bool:
    """Whether a bracket or a comma is inside its clause."""
    if token == "(":  # "The answer is not (B)"
        leads = all(is_frame(word) or word in _CLOUDS for word in words[-5:])
        return leads and bool(words) and ahead[1:2] == [")"]
    if token == ")":
        return not AUXILIARIES.isdisjoint(ahead[:1])
    # "On the left, there is a lamp" does not answer "left".
    fronted = token == "," and PLACES.intersection(words[:1]) and AUXILIARIES.intersection(ahead)
    return bool(fronted) and any(isinstance(word, Named) for word in words[:5])


def _excepts(words: Sequence[Token], ahead: Sequence[Token]) -> bool:
    """Whether a "but" is that of "anything but blue"."""
    contrasts = any(word == "not" or isinstance(word, Named) for word in words[-8:])
    return bool(words) and not contrasts and (PRONOUNS | AUXILIARIES).isdisjoint(ahead)


def _begins_anew(token: Token, words: Sequence[Token], ahead: Sequence[Token]) -> bool:
    if token == "and" and ahead:
        two_verbs = not (AUXILIARIES.isdisjoint(words[-12:]) or AUXILIARIES.isdisjoint(ahead[:3]))
        return ahead[0] in PRONOUNS or ahead[0] == "not" or two_verbs
    if token == "not":
        return bool(words) and isinstance(words[-1], Named) and bool(ahead)
    long = len(words) > 2 or (len(words) == 2 and isinstance(words[0], Named))
    leads_in = (token == ":" and long and "answer" not in words[-3:]) or token == "="
    states = token == "answer" and bool(ahead) and ahead[0] in ("is", ":")
    return (leads_in or states) and _CLOUDS.isdisjoint(words[-12:])

"""Text as a row of words, signs and values, each in one spelling. No sign is thrown away."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from math import gcd

from text_to_num import alpha2digit  # type: ignore[import-untyped]

from askance.english.words import inflector
from askance.scoring.vocabulary import CURRENCIES, KNOWN, SCALES, SPELLINGS, UNITS


@dataclass(frozen=True)
class Value:
    """A number, a time of day or a date."""

    amount: Decimal | str
    unit: str = ""


type Term = str | Value

PUNCTUATION = frozenset(".,;:!?()\n—")
EXACT_TIME = "24-hour"


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[\u2018\u2019]", "'"),
        (r"[\u2010\u2011\u2212]|(?<=\w)\u2013(?=\w)|\u2013(?=\d)", "-"),
        (r"\u2013|(?<=[^\d\s]) -+ |--+|\.{2,}", " — "),
        ("\u3002", ". "),
        (r"\bcan't\b|\bcannot\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"\b(it|that|there|here|he|she|what)'s\b|(?<=\w)'(?:re|m)\b", r"\1 is"),
        (r"\b(i|we|you|it|they)'(?:d|ll|ve)\b", r"\1 would"),
        (r"\blet's\b", "let us"),
        (r" ?\bo'clock\b", ":00"),
        (r"(?<=\w)'(?=\w)", ""),
        (r"(?<![a-z.])(?:[a-z]\.){2,}(?![a-z])", lambda match: match[0].replace(".", "")),
        (r"\b(mr|mrs|ms|dr|prof|vs|approx)\.", r"\1"),
        (r"\bno\. ?(?=\d)|#(?=\d)", "number "),
        (r'(?<!\d)"([^"\n]*)"', r"\1"),  # After a digit, a lone quote is feet or inches.
        (r"(?<!\w)'([^'\n]*)'", r"\1"),
        (r"\((\d{3})\) ?(?=\d{3}-\d{4})", r"\1-"),
        (  # Spaces between thousands, but not in a longer run of digits such as a phone number
            r"(?<![\w.,:/+])(?<!\d[ -])[1-9]\d{0,2}(?: \d{3}){1,4}(?![ :/-]?\d|-\w)",
            lambda match: match[0].replace(" ", ","),
        ),
        ("[\U0001f300-\U0001faff]\ufe0f?", ""),  # Emoji
        (r"\bper cent\b", "percent"),
        (r"(met|lit)re(?=s?\b)", r"\1er"),
        (r"gramme(?=s?\b)", "gram"),
        (r"(?:°|\bdegrees? ) ?([cf])(?:elsius|ahrenheit)?\b", r"°\1"),
        (r"\bkm/h\b|\bkilometers per hour\b", "kph"),
        (r"\bmiles per hour\b", "mph"),
        (r"\bus ?(?=\$|dollar)", ""),
        # "The red one" and "no one" hold no number.
        (r"\b((?:the|this|that|which|each) (?:(?!is )\w+ )?|no |another )one\b(?!-)", r"\1ones"),
        (r"\b(?:one[ -]|a )half\b|^half\b(?=\W*$| a dozen)", "1/2"),
        (r"\ba single\b", "1"),
        (r"\ba (?=dozen|hundred|thousand|million|billion)", "1 "),
        (r"^1/2 1 dozen", "6"),
        (r"^\(([$€£]?\d+[,.][\d,.]+)\)$", r"-\1"),  # A loss, as accounts write it
    )
]
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b(?![:.]\d)"
_YEAR = r"(?:,?\ ?|-|\ of\ )\d{4}\b"
_MONEY = _any_of(unit for unit in UNITS if UNITS[unit] in CURRENCIES and len(unit) <= 3)
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TERM = re.compile(
    rf"""(?P<address>(?<![\w.+-])(?:[\w.+-]+@|www\.|https?://)[\w./-]*\w)
    |(?P<date>\b(?:{_DAY}(?:\ of\ |[ -]){_MONTH}(?:\.?{_YEAR})?
            |{_MONTH}\.?(?:\ (?:the\ )?{_DAY}(?:{_YEAR})?|{_YEAR})
            |[01]\d/[12]\d{{3}}\b|\d{{4}}[-/.]\d\d?[-/.]\d\d?\b|\d\d?[-/.]\d\d?[-/.]\d{{4}}\b))
    |(?P<hour>\d\d?)(?P<minute>(?::\d\d){{1,2}}(?![\d:])|(?=\ ?[ap]m\b))(?:\ ?(?P<half>[ap])m\b)?
    |(?P<ordinal>\d+(?:st|nd|rd|th)\b)
    |(?P<sign>(?<!\w)[-+]|\b(?:minus|negative)\ )?(?:(?P<money>{_MONEY})\ ?(?P<inner>-)?)?
        (?P<digits>(?:\d+|(?<![\w.])\.\d+)(?:[-.,:/]\d+)*)
        (?P<scale>(?:\ ?(?:{_any_of(SCALES)})\b|(?(money)\ ?[mb]\b|(?!)))*)
        (?:[ -]?(?P<unit>{_any_of(UNITS)})(?![a-z]))?
    |(?P<article>\b(?:the|an|a(?!\ (?:is|or|and|to|because|since|as|but|not|seems|was|would)\b))
        \ (?=[\w"'$€£]))
    |(?P<word>[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+(?:[-+\#]+(?![\w$€£]))?)
    |(?<=\w)[-_](?=\w)|(?<!\d)["']|[\u201c\u201d]
    |(?P<mark>\S|\n)""",
    re.VERBOSE,
)
_SCALE_WORD = re.compile(r"(\d ?(?:hundred|thousand|million|billion|trillion)s?\b|\bseconds\b)")
_PLAIN_NUMBER = re.compile(r"(?:0?\d|[1-9]\d*|[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+)?(?:\.\d+)?")
_MOST_DIGITS = 20


def terms(text: str, literal: bool = False) -> list[Term]:
    """`literal` is for names and print, where version 3.10 is not 3.1."""
    found: list[Term] = []
    for match in _TERM.finditer(_spelled(text)):
        if match["date"]:
            found.append(_date(match["date"]))
        elif match["hour"]:
            found.append(_time(int(match["hour"]), match["minute"], match["half"]))
        elif match["digits"]:
            found.append(_number(match, literal))
        elif word := match["word"] or match["ordinal"] or match["address"] or match["mark"]:
            found.append(SPELLINGS.get(word, word))
    return found


def _spelled(text: str) -> str:
    text = re.sub("(?<=[a-z] )A (?=[a-z])", "A_", text)  # "Is A larger?" has no article.
    # NFKC alone would make 52 of 5² and 11/2 of 1½.
    text = re.sub("[²³¹\u2070\u2074-\u207b]+", r"^\g<0>", text)
    text = re.sub("[¼-¾\u2150-\u215e]", r" \g<0>", text)
    text = unicodedata.normalize("NFKD", text).casefold().replace("\u2044", "/")
    # Outside the Latin script a mark is often a vowel or a tone, so it stays.
    text = unicodedata.normalize("NFC", re.sub("(?<=[a-z])[\u0300-\u036f]+", "", text))
    text = re.sub(r"[^\S\n]+", " ", text).strip()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    # The library would make two numbers of "5 million", and an ordinal of "seconds".
    parts = _SCALE_WORD.split(text)
    text = "".join(p if at % 2 else alpha2digit(p, "en", 0) for at, p in enumerate(parts))
    return re.sub(r"(?<=\d) (10{6}|10{9})\b", lambda m: " mn" if len(m[1]) == 7 else " bn", text)


def _number(match: re.Match[str], literal: bool) -> Value:
    digits, money, unit = match["digits"], UNITS.get(match["money"]), UNITS.get(match["unit"])
    unit = " ".join(dict.fromkeys(filter(None, (money, unit))))
    negative = match["inner"] or match["sign"] not in (None, "+")
    ratio = re.fullmatch(r"([1-9])/([2-9])", digits)
    if ratio and ratio[1] < ratio[2] and gcd(int(ratio[1]), int(ratio[2])) == 1:
        amount = Decimal(ratio[1]) / Decimal(ratio[2])
    elif (
        len(digits) <= _MOST_DIGITS
        and _PLAIN_NUMBER.fullmatch(digits)
        and not (literal and not unit and re.search(r"\.\d*0$", digits))
    ):
        amount = Decimal(digits.replace(",", ""))
    else:  # A code, a range or a score
        return Value("-" * bool(negative) + digits + match["scale"], unit)
    for scale in match["scale"].split()[:3]:
        amount *= SCALES.get(scale) or (10**6 if scale == "m" else 10**9)
    return Value((-amount if negative else amount).normalize(), unit)


def _time(hour: int, minutes: str, half: str | None) -> Value:
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    return Value(f"{hour}{minutes or ':00'}", EXACT_TIME if half or not 0 < hour <= 12 else "")


def _date(text: str) -> Value:
    """Only the fields that are written. 3/4/1998 stays as it is: either may be the month."""
    from dateutil import parser  # type: ignore[import-untyped]

    if numeric := re.fullmatch(r"(\d+)[-/.](\d+)[-/.](\d+)", text):
        first, second, third = map(int, numeric.groups())
        if first != second and max(first, second) <= 12:
            return Value(f"{first}/{second}/{third}")
    try:
        one, other = (
            parser.parse(text.replace("the ", ""), default=default).timetuple()[:3]
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
    except (ValueError, OverflowError):
        return Value(text)
    return Value("/".join(str(a) if a == b else "?" for a, b in zip(one, other, strict=True)))


@lru_cache(maxsize=2**16)
def singular(word: str) -> str:
    """One form for a noun and its plural, which need not be a word."""
    if len(word) < 3 or word in KNOWN or not (word.isascii() and word.isalpha()):
        return word
    # Twice, since the library takes "bus" for a plural too.
    for _ in range(2):
        word = str(inflector().singular_noun(word) or word) if word[2:] else word
    return word

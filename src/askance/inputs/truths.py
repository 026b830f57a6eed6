"""True and false, as programs and the spreadsheets of many countries write them."""

import re

_TRUE = "true wahr vrai verdadero verdadeiro истина prawda"
_FALSE = "false falsch faux falso ложь fałsz"
BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
"""Seldom anything else, wherever they stand."""
_YES = "1 t y yes ja oui si sí sim vero waar sant sand sann tosi pravda igaz keep kept good"
_NO = "0 f n no nein non não nee onwaar falskt falsk usann epätosi nepravda hamis drop bad"
MARKS = BOOLEANS | dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
"""In a column that can only be true or false."""


def spelling(value: object) -> str:
    """Without the `.0` that a whole number gets in a column of floats."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(value).strip().lower())


def as_typed(answer: str) -> str:
    """What was meant by a cell that a spreadsheet or pandas wrote as TRUE, False or 2.0."""
    said = spelling(answer)
    if said in BOOLEANS and (answer.isupper() or answer.strip() in ("True", "False")):
        return "yes" if BOOLEANS[said] else "no"
    return said if said.removeprefix("-").isdecimal() else answer

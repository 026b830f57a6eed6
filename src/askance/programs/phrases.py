"""A step as a noun phrase. `parsing` reads them back."""

from askance.english.words import PAIRS, indefinite, inflector, plural
from askance.programs.steps import (
    Among,
    Beside,
    Coloured,
    Find,
    InRow,
    Nearest,
    Ranked,
    Related,
    Step,
    source,
)

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
RELATIONS = {"left": "to the left of", "right": "to the right of", "top": "above"}
RELATIONS |= {"bottom": "below"}
MORE = {"left": "further left", "right": "further right", "top": "higher", "bottom": "lower"}
MORE |= {"large": "larger", "small": "smaller"}
MOST = {"left": "leftmost", "right": "rightmost", "top": "highest", "bottom": "lowest"}
MOST |= {"large": "largest", "small": "smallest"}


def phrase(step: Step, style: str = "", clause: bool = False) -> str:
    """The styles: "the red cup", `an` "a red cup", `s` "red cups", `are` "red cups are there",
    and of an unnamed thing, `where` "directly above the cup".

    `clause` says "that is" before a relation, which might else be taken for the one asked about.
    """
    noun, after = _parts(step, style in ("s", "are"), clause)
    if style == "where":
        return after.lstrip()
    if style == "are":
        return f"{noun} are{after or ' there'}"
    if style == "an":
        return indefinite(noun) + after
    return noun + after if style else f"the {noun}{after}"


def label(step: Step, style: str = "") -> str:
    """An option, as an answer."""
    return phrase(step, style).removeprefix("the ")


def _ordinal(nth: int) -> str:
    return ORDINALS[nth - 1] if nth <= len(ORDINALS) else str(inflector().ordinal(nth))


def _parts(step: Step, many: bool, clause: bool) -> tuple[str, str]:
    """The noun with its adjectives, and what follows it."""
    if isinstance(step, Find):
        noun = f"pair of {step.name}" if step.name.rpartition(" ")[2] in PAIRS else step.name
        return plural(noun) if many else noun, ""
    if isinstance(step, Among):
        return "one", ""
    that = "" if not clause else " that are" if many else " that is"
    if isinstance(step, Beside):
        return "thing", f"{that} directly {RELATIONS[step.way]} {phrase(step.anchor)}"
    noun, after = _parts(step.of, many, clause)
    two = isinstance(start := source(step), Among) and len(start.things) == 2
    match step:
        case Coloured():
            return f"{step.colour} {noun}", after
        case Related(anchor=None):
            return noun, f"{after} in the {step.way} half of the picture"
        case Related() if step.anchor:
            return noun, f"{after}{that} {RELATIONS[step.way]} {phrase(step.anchor)}"
        case InRow():
            end = "top" if step.row > 0 else "bottom"
            if abs(step.row) == 1:
                return noun, f"{after} in the {end} row"
            return noun, f"{after} in the {_ordinal(abs(step.row))} row from the {end}"
        case Nearest():
            return noun, f"{after} {'closer' if two else 'closest'} to {phrase(step.anchor)}"
        case Ranked() if step.nth > 1:
            if step.way in ("large", "small"):
                return f"{_ordinal(step.nth)} {MOST[step.way]} {noun}", after
            return f"{_ordinal(step.nth)} {noun}", f" from the {step.way}{after}"
    if two and step.way in ("left", "right"):
        return noun, f"{after} on the {step.way}"
    return f"{(MORE if two else MOST)[step.way]} {noun}", after

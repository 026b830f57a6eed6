"""The names of colours, and which of them people confuse."""

from askance.english.words import normal

COLOURS = (
    *("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown"),
    *("black", "white", "gray", "silver", "gold", "tan", "beige"),
)
_SPELLINGS = {"grey": "gray", "golden": "gold", "violet": "purple", "navy": "blue"}
_ALIKE = [
    set(family.split())
    for family in (
        *("gray silver white", "gray black", "black brown", "white beige tan", "gray beige tan"),
        *("brown tan beige orange gold", "yellow gold orange tan beige", "red orange brown"),
        *("red pink purple", "blue purple"),
    )
]


def colour_named(text: str) -> str | None:
    """The colour, if the text is exactly one. A shade, as in "dark red", is that colour."""
    name = normal(text).removeprefix("light ").removeprefix("dark ").removeprefix("bright ")
    name = _SPELLINGS.get(name, name)
    return name if name in COLOURS else None


def alike(one: str, other: str) -> bool:
    """Whether two people might give these two names to one thing."""
    pair = {colour_named(one) or one, colour_named(other) or other}
    return len(pair) == 1 or any(pair <= family for family in _ALIKE)

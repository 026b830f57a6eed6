"""Names that may be given to one and the same thing."""

from askance.english.phrases import PEOPLE
from askance.english.words import singular, word_set, words

GENERAL = word_set(
    """animal pet creature vehicle food meal dish snack dessert fruit vegetable drink beverage
    furniture appliance device container structure toy tool equipment decoration"""
)
"""Each covers things of many other names."""
_FAMILIES = (
    *("sofa couch", "tv television monitor screen", "table desk counter", "cup mug", "chair seat"),
    *("plane airplane aircraft jet", "bike bicycle motorcycle motorbike", "boat ship", "dog puppy"),
    *("cat kitten", "phone cellphone smartphone", "fridge refrigerator", "stove oven"),
    *("car van truck taxi suv", "laptop computer", "bag backpack handbag", "cow bull calf"),
    " ".join(["person cyclist rider jockey astronaut", *sorted(PEOPLE)]),
)
_HEADS = {word: family.split()[0] for family in _FAMILIES for word in family.split()}


def kinds(text: str) -> set[str]:
    """Its words, with those of like meaning as one."""
    return {_HEADS.get(word, word) for word in map(singular, words(text))} - {"of"}

from collections import Counter
from random import Random

from askance.facts.records import Facts, Group, Thing
from askance.recipes.grounded.deepen import Deepener

PLACES = {"cup": (0.1, 0.1), "jar": (0.3, 0.4), "pan": (0.6, 0.7), "mug": (0.9, 0.2)}
THINGS = [Thing(n, (x, y, x + 0.05, y + 0.05), 9, "", True) for n, (x, y) in PLACES.items()]
FACTS = Facts(tuple(Group(thing.name, 9, "", 1, 9, (thing,)) for thing in THINGS))


def first_choices(scores):
    found = (next(Deepener([], (), scores).options(None, (), FACTS, Random(n))) for n in range(80))
    return Counter((program.skill, program.is_chain) for program in found)


def test_a_round_spends_its_quota_on_weak_skills_and_asks_mastered_ones_as_chains():
    plain, steered = first_choices({}), first_choices({"nearest": 0.2, "order": 1, "extreme": 1})
    assert steered["nearest", False] > 2 * plain["nearest", False]
    assert plain["order", False] > 5 and steered["order", True] > 3 * steered["order", False]

"""Programs of one step, which a model must get right before it can follow a chain."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from random import Random

from askance.facts.records import Facts
from askance.programs.drawing import draw
from askance.programs.evaluation import NoAnswer, evaluate
from askance.programs.picking import DIRECTIONS
from askance.programs.steps import Find, Program, Related, Step


def elementary(skill: str, facts: Facts, random: Random) -> Iterator[Program]:
    if skill == "count":
        return _counts(facts, random)
    return _comparisons(skill, facts, random)


def _comparisons(skill: str, facts: Facts, random: Random) -> Iterator[Program]:
    """No yes or no: that adds a step, from the relation that holds to the one that is asked."""
    singles = replace(facts, groups=tuple(g for g in facts.groups if len(g.things) == 1))
    for program in draw(skill, singles, random):
        if not program.is_chain and evaluate(program, facts).answer not in ("yes", "no"):
            yield program


def _counts(facts: Facts, random: Random) -> Iterator[Program]:
    """Whole or by half. A single thing is counted only if all are single, or most answers are 1."""
    counted = [group for group in facts.groups if group.count]
    random.shuffle(counted)
    once = [Find(group.name) for group in counted if group.count == 1][:1]
    several = [Find(group.name) for group in counted if group.count != 1]
    once *= not several
    halves = [Related(find, way) for find in several for way in DIRECTIONS[:2]]
    steps: list[Step] = [*several, *once, *random.sample(halves, len(halves))]
    for step in steps:
        with suppress(NoAnswer):
            if evaluate(program := Program("count", (step,)), facts, strict=False).margin >= 1:
                yield program

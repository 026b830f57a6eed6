"""The self-test: half of the images calibrate the model, and errors are planted on the others."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from random import Random

from askance.engines.concurrency import run_each
from askance.engines.replies import Unusable, or_else
from askance.facts.calibration import OUT_OF_REACH, calibrate
from askance.facts.instruments import contradicted
from askance.facts.look import look
from askance.facts.measure import Extent, measure
from askance.facts.probes import Probes, is_there
from askance.facts.records import Facts
from askance.images.views import View, flipped
from askance.programs.drawing import draw
from askance.programs.evaluation import evaluate
from askance.programs.parsing import parse
from askance.programs.skills import SKILLS
from askance.programs.wording import word
from askance.recipes.grounded.translate import written_program
from askance.recipes.grounded.verify import Verifier
from askance.recipes.records import Claim, Context
from askance.results import SelfTest, Tally, Thresholds
from askance.seeds import derive_seed

_EXERCISES = (
    "How many chairs are there?",
    "What is the woman about to do?",
    "Is the cup left or right of the plate?",
    "What color is the leftmost car?",
    "Which way is the dog facing?",
    "Is there a bottle to the left of the kettle?",
)
"""The model must write the same programs as the patterns do, and none where they do not."""
_SKILLS = ("order", "side", "attribute", "count")


@dataclass(frozen=True)
class _Reading:
    probes: Probes
    facts: Facts
    rows: list[tuple[Claim, Claim]]
    """Each with its answer and with a wrong one, by a second reading of the image in a mirror."""


def thresholds_for(views: Sequence[View], context: Context) -> Thresholds:
    found = calibrate([Probes(view, context.checker) for view in views])
    dropped = tuple(SKILLS) if found.unit == OUT_OF_REACH else ()
    return replace(found, writes_programs=_writes_programs(context), dropped=dropped)


def self_test(views: Sequence[View], context: Context) -> SelfTest:
    half = (len(views) + 1) // 2
    thresholds = thresholds_for(views[:half], context)
    context, width = replace(context, thresholds=thresholds), context.models.checker.width
    read = list(filter(None, run_each(lambda view: _read(view, context), views[half:], width)))
    others = [(own, read[at - 1]) for at, own in enumerate(read) if len(read) > 1]

    async def passes(error: tuple[Probes, Claim]) -> bool:
        try:
            verifier = Verifier(error[0], context, "photo")
            return (await verifier.verify(error[1].question, error[1])).reason is None
        except Unusable:
            return False

    wrong = [(own.probes, claim) for own in read for _, claim in own.rows]
    # A "no" is as true of another image, so it would be no error there.
    swapped = [(own.probes, c) for own, other in others for c, _ in other.rows if c.answer != "no"]
    through = {
        "wrong answers": run_each(passes, wrong, 4 * width),
        "swapped images": run_each(passes, swapped, 4 * width),
        "false facts": [
            one
            for some in run_each(lambda pair: or_else(_false_facts(pair), []), others, width)
            for one in some
        ],
    }
    planted = {name: Tally(sum(some), len(some)) for name, some in through.items()}
    return SelfTest(thresholds, len(views) - half, planted)


def _writes_programs(context: Context) -> bool:
    """Two at a time, since a small model fails the first."""

    async def solved(question: str) -> bool:
        return await written_program(question, context) == parse(question)

    pairs = (_EXERCISES[at : at + 2] for at in range(0, len(_EXERCISES), 2))
    return all(all(run_each(solved, pair, 2)) for pair in pairs)


async def _read(view: View, context: Context) -> _Reading | None:
    probes, mirror = (Probes(shown, context.checker) for shown in (view, view.mirror()))
    seed = derive_seed(context.settings.seed, view.digest, "look")
    try:
        *_, facts = await look(probes)
        there = (group for group in facts.groups if group.there >= 1)
        names = [group.name for group in sorted(there, key=lambda group: not group.things)][:3]
        groups = await asyncio.gather(*(measure(mirror, name, Extent.PLACE) for name in names))
    except Unusable:
        return None
    again, random, rows = Facts(tuple(groups), facts.aspect).mirror(), Random(seed), []
    for program in (p for skill in _SKILLS for p in islice(draw(skill, again, random), 1)):
        result, question = evaluate(program, again), word(program, random)
        rows += [(Claim(question, result.answer), Claim(question, w)) for w in result.wrong[:1]]
    sure = (is_there(group.name) for group in groups[:2] if group.there >= 1)
    rows += [(Claim(question, "yes"), Claim(question, "no")) for question in sure]
    return _Reading(probes, facts, rows)


async def _false_facts(pair: tuple[_Reading, _Reading]) -> list[bool]:
    """Whether each is believed: another image's things, and its own on the wrong side."""
    own, other = pair
    foreign = [t.name for t in other.facts.things if not own.facts.group(t.name)][:3]
    moved = [thing for thing in own.facts.things if abs(thing.centre[0] - 0.5) > 0.2][:3]
    groups = await asyncio.gather(*(measure(own.probes, name, Extent.PLACE) for name in foreign))
    denied = [await contradicted(own.probes, thing.name, flipped(thing.box)) for thing in moved]
    return [any(t.margin >= 1 for t in g.things) for g in groups] + [not one for one in denied]

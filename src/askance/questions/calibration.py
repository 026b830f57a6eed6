"""The self-test: planted errors set the thresholds for this model, and more of them test those.

No labels are needed. A thing named in one image is mostly not in another, and a trimmed mirror
image, encoded afresh, gives a second reading of every answer to contradict the first.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from statistics import median

from askance.engines.concurrency import run_each
from askance.images.views import View
from askance.questions.answer import Careful
from askance.questions.checks import Case, examine
from askance.questions.compose import compose
from askance.questions.look import measured_scene, named_things
from askance.questions.probes import Probes, is_there
from askance.questions.propose import propose_freely
from askance.questions.reading import CLOSED, flipped
from askance.questions.records import Candidate, Context, Scene
from askance.questions.replies import Unusable
from askance.questions.rewrite import rewrite_unaided
from askance.results import SelfTest, Tally, Thresholds
from askance.scoring.score import same_answer
from askance.seeds import derive_seed

LEAST_GAP = 2.0
"""Log-odds between own and swapped things. Any less, and the model is not seeing the image."""
OUT_OF_REACH = 1000.0
GAP_IN_UNITS = 14
TOLERATED = 0.05
"""The share of a kind's answers that may be contradicted and still pass its bar."""
LEAST_TRIALS = 5
LEAST_YIELD = 0.15
"""A kind is dropped if a smaller share of its questions than this gets halfway to its bar."""
GUESS = 0.5
"""The margin under which a measured reading contradicts nothing. One slip would set a bar."""
_SECOND_LOOK = (0.03, 0.03, 0.97, 0.97)
_IMPROBABLE = ("harp", "igloo", "walrus", "volcano", "canoe", "windmill")
_TRUTH = ("premises", "answer", "views")


@dataclass(frozen=True)
class _Trial:
    """One question, answered on the image and again on other views of it."""

    case: Case
    scene: Scene
    first: Careful
    second: str
    confirmed: bool
    """Whether the two say the same."""
    contradicted: bool
    """Whether they differ, and the second is more than a guess."""

    @property
    def kind(self) -> str:
        return self.case.reading.kind


def self_test(views: Sequence[View], context: Context, strict: bool = True) -> SelfTest:
    """The first half of the views sets the thresholds; the second half is reported.

    `strict` is off for `check`, whose bars are lower, so that the report is of those bars.
    """
    width, half = context.models.checker.width, (len(views) + 1) // 2
    probes = [Probes(view, context) for view in views]
    thresholds = _scale(probes[:half])

    def lot(members: list[Probes]) -> list[_Trial]:
        for member in members:
            member.context = replace(context, thresholds=thresholds)
        return [trial for trials in run_each(_trials, members, width) for trial in trials]

    first = lot(probes[:half])
    rewrites = run_each(_rewrites, [trial for trial in first if trial.kind in CLOSED][:16], 16)
    unaided = 2 * sum(rewrites) >= len(rewrites)
    thresholds = replace(_set_bars(thresholds, first), rewrites_unaided=unaided)
    second = [
        trial for trial in lot(probes[half:]) if not (strict and trial.kind in thresholds.dropped)
    ]
    wrong = [(t.case.probes, t, answer) for t in second if (answer := _wrong_answer(t, second))]
    # A "no" is as true of another image, so it would be no error there.
    sure = [t for t in second if t.confirmed and t.first.margin >= 1 and t.first.answer != "no"]
    swapped = [(probes[probes.index(t.case.probes) - 1], t, t.first.answer) for t in sure]
    planted = {
        name: Tally(sum(run_each(partial(_gets_through, strict), errors, 4 * width)), len(errors))
        for name, errors in (("wrong answers", wrong), ("swapped images", swapped))
    }
    return SelfTest(thresholds, len(views) - half, planted)


def _scale(lot: list[Probes]) -> Thresholds:
    """Place the model's log-odds between its own things and things named for other images."""

    async def names(probes: Probes) -> list[str]:
        return list(await named_things(probes))[:5]

    async def odds(item: tuple[Probes, str]) -> float | None:
        try:
            return await item[0].raw_odds(item[0].view, is_there(item[1]))
        except Unusable:
            return None

    named = run_each(names, lot, len(lot))
    own = [(probes, name) for probes, some in zip(lot, named, strict=True) for name in some]
    swapped = [(p, n) for i, p in enumerate(lot) for n in named[i - 1] if n not in named[i]]
    improbable = [(probes, name) for probes in lot[:2] for name in _IMPROBABLE]
    high, low, lowest = (
        [x for x in run_each(odds, group, 64) if x is not None]
        for group in (own, swapped, improbable)
    )
    if min(len(high), len(lowest)) < LEAST_TRIALS:
        return Thresholds()
    # In a folder of like scenes, what was named for one image is in the next one too.
    if len(low) < LEAST_TRIALS or median(low) > (median(high) + 3 * median(lowest)) / 4:
        low = lowest
    gap = median(high) - median(low)
    if gap < LEAST_GAP:
        return Thresholds(bars=dict.fromkeys(CLOSED, OUT_OF_REACH), dropped=CLOSED)
    # A hesitant model is not made surer: its thresholds only ever rise from the defaults.
    return Thresholds(
        round((median(high) + median(low)) / 2, 2), round(max(1, gap / GAP_IN_UNITS), 2)
    )


async def _trials(probes: Probes) -> list[_Trial]:
    context, view = probes.context, probes.view
    seed = derive_seed(context.settings.seed, view.digest, "look")
    try:
        scene = await measured_scene(probes, seed)
    except Unusable:
        return []
    trimmed, mirror = (Probes(v.crop(_SECOND_LOOK), context) for v in (view, view.mirror()))

    async def trial(kind: str | None, turn: int) -> _Trial | None:
        random = Random(derive_seed(seed, kind, turn))
        try:
            if kind:
                question = await compose(kind, probes, scene, (), random)
            else:
                question = (await propose_freely(view, context, random)).question
            case = Case(probes, scene.medium, question or "")
            if (await examine(case, Candidate(case.question), ("form", "premises"))).reason:
                return None
            first = await case.answer()
            if kind:
                second = await Case(mirror, scene.medium, flipped(case.question)).answer()
                again = flipped(second.answer)
            else:  # A free question may be about writing, which a mirror spoils.
                second = await Case(trimmed, scene.medium, case.question).answer()
                again = second.answer
        except Unusable:
            return None
        same = case.agrees(again, first.answer)
        guess = case.reading.kind in CLOSED and second.margin < GUESS
        return _Trial(case, scene, first, again, same, not (same or guess))

    plan = [*((kind, 0) for kind in CLOSED), (None, 0), (None, 1)]
    return [t for t in await asyncio.gather(*(trial(*item) for item in plan)) if t]


async def _rewrites(trial: _Trial) -> bool:
    case, random = trial.case, Random(trial.case.question)
    view, context, thing = case.probes.view, case.probes.context, case.reading.things[0]
    return await rewrite_unaided(case.question, view, thing, "photo", context, random) is not None


def _set_bars(thresholds: Thresholds, trials: list[_Trial]) -> Thresholds:
    """Raise a kind's bar over the answers the mirror contradicts; drop it if little is left."""
    by_kind = defaultdict(list)
    for trial in trials:
        by_kind[trial.kind].append(trial)
    bars, dropped = dict(thresholds.bars), list(thresholds.dropped)
    for kind, some in by_kind.items():
        errors = sorted((t.first.margin for t in some if t.contradicted), reverse=True)
        errors = errors[int(TOLERATED * len(some)) :]
        if errors and errors[0] >= bars.get(kind, 1):
            bars[kind] = round(errors[0] + 0.05, 2)
        sure = [t for t in some if t.confirmed and t.first.margin >= bars.get(kind, 1) / 2]
        # Most free questions fail for their own reasons, which says nothing of their kind.
        measured = kind in CLOSED and kind not in dropped and len(some) >= LEAST_TRIALS
        if measured and len(sure) < LEAST_YIELD * len(some):
            dropped.append(kind)
    return replace(thresholds, bars=bars, dropped=tuple(dropped))


def _wrong_answer(trial: _Trial, others: Sequence[_Trial]) -> str | None:
    """An answer that contradicts the second reading."""
    reading, right = trial.case.reading, trial.second
    if reading.form == "number":
        return str(int(right) + 1) if right.isdigit() else None
    rivals = reading.options or [t.first.answer for t in others if t.kind == trial.kind]
    return next((rival for rival in rivals if not same_answer(rival, right)), None)


async def _gets_through(strict: bool, error: tuple[Probes, _Trial, str]) -> bool:
    probes, trial, answer = error
    case = Case(probes, trial.scene.medium, trial.case.question, answer)
    case.strict = strict
    try:
        return (await examine(case, Candidate(trial.case.question), _TRUTH)).reason is None
    except Unusable:
        return False

"""How to read one model, found without labels: its scale, and the instrument to trust.

A thing named for one image is mostly not in another, and a thing's place turns with the mirror.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean, median

import numpy as np

from askance.engines.base import Head, Maps
from askance.engines.concurrency import run_each
from askance.engines.replies import Unusable, or_else
from askance.facts import instruments
from askance.facts.drawn import CONVENTIONS, has_a_box
from askance.facts.measure import PRESENT
from askance.facts.naming import listed, names_in
from askance.facts.probes import LEFT, RIGHT, Probes, is_there
from askance.results import Thresholds

LEAST_GAP = 2.0
"""Log-odds between own and swapped things. Any less, and the model is not seeing the image."""
OUT_OF_REACH = 1000.0
GAP_IN_UNITS = 14
LEAST_TRIALS = 4
HEADS = 5
FIRST_BOX_TOKENS = 80
"""Enough for a sentence and one box. Whole drawings by a model that cannot draw are very long."""
TRUSTED = 0.7
"""The share of its trials that an instrument must pass."""
_IMPROBABLE = ("harp", "igloo", "walrus", "volcano", "canoe", "windmill")
_CONVENTIONS = [c for c in CONVENTIONS if c != "pixels"] + ["pixels at 28", "pixels at 32"]
"""A pixel is of the picture as it was seen, at so many pixels to a token's side."""
Trial = tuple[Probes, str]


def calibrate(lot: Sequence[Probes]) -> Thresholds:
    """The probes are left reading by the thresholds that are returned."""

    async def names(probes: Probes) -> list[str]:
        views = probes.view, probes.part(LEFT), probes.part(RIGHT)
        return list(names_in(await asyncio.gather(*(listed(probes, v) for v in views))))[:6]

    async def is_sure(trial: Trial) -> bool:
        return await or_else(trial[0].presence(trial[1]), 0.0) >= PRESENT

    named = run_each(names, lot, len(lot))
    own = [(probes, name) for probes, some in zip(lot, named, strict=True) for name in some]
    swapped = [(p, n) for i, p in enumerate(lot) for n in named[i - 1] if n not in named[i]]
    thresholds = _read_by(lot, _scale(own, swapped, [(p, n) for p in lot[:2] for n in _IMPROBABLE]))
    sure = [trial for trial, kept in zip(own, run_each(is_sure, own, 64), strict=True) if kept]
    if convention := _convention(sure):
        return _read_by(lot, replace(thresholds, instrument="drawn", convention=convention))
    attentive = _read_by(lot, replace(thresholds, instrument="attention", heads=_heads(sure)))
    return _read_by(lot, attentive if attentive.heads and _follows(sure) else thresholds)


def _read_by(lot: Sequence[Probes], thresholds: Thresholds) -> Thresholds:
    for probes in lot:
        probes.checker = replace(probes.checker, thresholds=thresholds)
    return thresholds


def _scale(*groups: list[Trial]) -> Thresholds:
    """Place the model's log-odds between its own things and things named for other images."""

    async def odds(trial: Trial) -> float | None:
        try:
            return await trial[0].raw_odds(trial[0].view, is_there(trial[1]))
        except Unusable:
            return None

    high, low, lowest = ([x for x in run_each(odds, g, 64) if x is not None] for g in groups)
    if min(len(high), len(lowest)) < LEAST_TRIALS:
        return Thresholds()
    # In a folder of like scenes, what was named for one image is in the next one too.
    if len(low) < LEAST_TRIALS or median(low) > (median(high) + 3 * median(lowest)) / 4:
        low = lowest
    gap = median(high) - median(low)
    # A hesitant model is not made surer: its thresholds only ever rise from the defaults.
    unit = OUT_OF_REACH if gap < LEAST_GAP else max(1, gap / GAP_IN_UNITS)
    return Thresholds(round((median(high) + median(low)) / 2, 2), round(unit, 2))


def _convention(trials: Sequence[Trial]) -> str:
    """The one in which its boxes turn with the mirror and fit the halves. Empty if none does."""

    async def draws(trial: Trial) -> bool:
        probes, name = trial
        text = probes.checker.prompts.fill("look-boxes", name=name)
        return has_a_box((await probes.said(probes.view, text, FIRST_BOX_TOKENS)).text)

    async def fits(trial: Trial, convention: str) -> float:
        plain, mirrored = await instruments.drawings(*trial, convention)
        if plain and len(plain) == 1 and await instruments.contradicted(*trial, plain[0]):
            return 0.0
        return instruments.likeness(plain, mirrored)

    trials = trials[:16]
    if len(trials) < LEAST_TRIALS or fmean(run_each(draws, trials[:LEAST_TRIALS], 4)) < TRUSTED:
        return ""
    found = {c: run_each(lambda t, c=c: or_else(fits(t, c), 0.0), trials, 16) for c in _CONVENTIONS}  # type: ignore[misc]
    best = max(found, key=lambda convention: fmean(found[convention]))
    # Things that are there many times are seldom drawn alike twice, whatever the model.
    return best if median(found[best]) >= instruments.SAME_BOX else ""


def _heads(trials: Sequence[Trial]) -> tuple[Head, ...]:
    """Those that attend most to the image, and most differently for different names in it."""

    async def maps(trial: Trial) -> Maps:
        probes, name = trial
        return await Probes(probes.view, probes.checker).attention(probes.view, name, None)

    scores, heads = [], list[Head]()
    for probes in dict.fromkeys(probes for probes, _ in trials):
        found = run_each(maps, [trial for trial in trials if trial[0] is probes], 8)
        if len(found) > 1 and all(found):
            heads = list(found[0])
            flat = np.array([[one[head].ravel() for head in heads] for one in found])
            mass = flat.sum(-1, keepdims=True)
            shapes = flat / np.maximum(mass, 1e-12)
            apart = np.mean([np.abs(a - b).sum(-1) for a, b in combinations(shapes, 2)], axis=0)
            scores.append(mass.mean(0)[:, 0] * apart)
    return tuple(heads[n] for n in np.argsort(-np.mean(scores, axis=0))[:HEADS]) if scores else ()


def _follows(trials: Sequence[Trial]) -> bool:
    """Whether the attention lies on the side that the halves give, in the mirror too."""

    async def verdicts(trial: Trial) -> list[bool]:
        maps, leads = await asyncio.gather(instruments.attended(*trial), instruments.leads(*trial))
        return [
            (instruments.gaze([one]).centre[axis] - 0.5) * lead > 0
            for axis, lead in enumerate(leads)
            if abs(lead) >= instruments.ONE_SIDE
            for one in maps
        ]

    passed = [
        verdict
        for some in run_each(lambda t: or_else(verdicts(t), []), trials, 16)
        for verdict in some
    ]
    return len(passed) >= LEAST_TRIALS and fmean(passed) >= TRUSTED

"""What crops, tiles, the mirror and swapped options buy, against COCO's labels."""

import argparse
import asyncio
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from statistics import fmean

import coco

from askance.engines.concurrency import run_each
from askance.engines.embedded.local import Local
from askance.engines.hosts import Roles
from askance.images.views import View
from askance.questions.probes import Probes, how_many
from askance.questions.prompts import Prompts
from askance.questions.records import Context
from askance.settings import Settings

TILES = [(x, y, x + 0.6, y + 0.6) for x, y in ((0, 0), (0.4, 0), (0, 0.4), (0.4, 0.4))]
Reading = tuple[str, bool, float]
"""The method, whether it was right, and how sure it was."""


def signed(scores: dict[str, float], truth: bool) -> Iterator[Reading]:
    return ((method, (score > 0) == truth, abs(score)) for method, score in scores.items())


async def presence(probes: Probes, name: str, truth: bool) -> Iterator[Reading]:
    views = [probes.view, probes.view.mirror(), *map(probes.view.crop, TILES)]
    whole, mirror, *tiles = await asyncio.gather(*(probes.seen(view, name) for view in views))
    scores = {
        "presence: whole image": whole,
        "presence: with the mirror": whole + mirror,
        "presence: with two halves": await probes.presence(name),
        "presence: with four tiles": whole + max(tiles),
    }
    return signed(scores, truth)


async def order(probes: Probes, a: str, b: str, truth: bool) -> Iterator[Reading]:
    async def right(view: View, first: str, second: str) -> float:
        text = f"Answer left or right. Is the {first} to the left or to the right of the {second}?"
        return (await probes.choose(view, text, ("left", "right"))).log_odds("right")

    view = probes.view
    asked, swapped, mirrored, at_a, at_b = await asyncio.gather(
        *(right(view, a, b), right(view, b, a), right(view.mirror(), a, b)),
        *(probes.toward("side", name) for name in (a, b)),
    )
    scores = {
        "order: asked outright": asked,
        "order: with the things swapped": asked - swapped,
        "order: with the mirror": asked - mirrored,
        "order: presence in each half": at_a - at_b,
    }
    return signed(scores, truth)


async def count(probes: Probes, name: str, truth: int) -> Iterator[Reading]:
    views = probes.view, probes.view.mirror()
    whole, mirror = await asyncio.gather(*(probes.tally(view, how_many(name)) for view in views))
    alone, right = whole.log_odds(whole.best), whole.best == str(truth)
    both = alone + mirror.log_odds(whole.best)
    return iter([("count: whole image", right, alone), ("count: with the mirror", right, both)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=coco.__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="tune")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    engine = Local(arguments.model, None).engine()
    context = Context(Roles.solo(engine), Settings(), Prompts())

    async def measure(photo: coco.Photo) -> list[Reading]:
        probes, at = Probes(View(photo.path, photo.path.name), context), photo.centres
        pairs = list(zip(photo.counts, photo.absent[:2], strict=False))
        found = await asyncio.gather(
            *(presence(probes, name, name == pair[0]) for pair in pairs for name in pair),
            *(
                order(probes, a, b, at[a] > at[b])
                for a, b in combinations(at, 2)
                if abs(at[a] - at[b]) > 0.2
            ),
            *(count(probes, name, number) for name, number in photo.counts.items()),
        )
        return [reading for readings in found for reading in readings]

    results = defaultdict(list)
    for readings in run_each(measure, coco.photos(arguments.data, arguments.split), engine.width):
        for method, right, sureness in readings:
            results[method].append((sureness, right))
    for method, some in results.items():
        rights = [right for _, right in sorted(some, key=lambda entry: -entry[0])]
        surer = fmean(rights[: len(rights) // 2])
        print(f"{method:32} {len(rights)} cases, {fmean(rights):.0%} right, surer half {surer:.0%}")


if __name__ == "__main__":
    main()

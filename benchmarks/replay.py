"""Replay a recorded round through askance and its peers, side by side, and print the limit.

Every contender gets the same requests in the same order of dependence, and writes the same number
of tokens. For llama.cpp, first run `benchmarks/llama.sh FOLDER`, and pass that as --llama.
"""

import argparse
import asyncio
import re
import time
import zlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import limit
import peers
import recording
import torch
import workload

from askance.engines.base import Prompt, Sampling
from askance.engines.concurrency import run_each
from askance.engines.embedded import hardware
from askance.engines.embedded.engine import EmbeddedEngine
from askance.engines.embedded.model import Model
from askance.images.views import View


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    after: int | None
    labels: tuple[str, ...]
    tokens: int


def requests_on(view: View, recorded: list[dict[str, Any]], random_weights: bool) -> list[Request]:
    def worded(text: str) -> str:
        """The random models' tokenizer spells words out, so each becomes one letter."""
        letters = (chr(97 + zlib.crc32(word.encode()) % 26) for word in re.findall(r"\w+|\S", text))
        return "".join(letters) if random_weights else text

    def shown(box: list[float], mirrored: bool, covered: Any = None) -> View:
        if random_weights:  # Two views an image.
            return view if box == [0, 0, 1, 1] and not mirrored else view.mirror()
        return replace(view, box=tuple(box), mirrored=mirrored, covered=covered and tuple(covered))

    return [
        Request(
            Prompt(
                worded(r["text"]), (shown(*r["view"]),) if r["view"] else (), worded(r["opening"])
            ),
            r["after"],
            tuple(map(worded, r.get("labels", ()))),
            r.get("tokens", 1),
        )
        for r in recorded
    ]


async def play(requests: Sequence[Request], send: Callable[[Request], Awaitable[Any]]) -> list[Any]:
    async def one(request: Request) -> Any:
        if request.after is not None:
            await tasks[request.after]
        return await send(request)

    tasks = [asyncio.ensure_future(one(request)) for request in requests]
    return await asyncio.gather(*tasks)


def ours(model: Model, images: Sequence[Sequence[Request]]) -> list[list[Any]]:
    engine = EmbeddedEngine(model)

    async def send(request: Request) -> Any:
        if request.labels:
            return (await engine.choose(request.prompt, request.labels)).best
        return (await engine.generate(request.prompt, Sampling(request.tokens))).text

    return run_each(lambda requests: play(requests, send), images, engine.width)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default=hardware.SMALL_MODEL, help=f"or {', '.join(workload.REAL_SIZES)}"
    )
    parser.add_argument("--photos", type=Path, help="by default, scikit-image's, enlarged")
    parser.add_argument("--images", type=int, default=256 if torch.cuda.is_available() else 16)
    parser.add_argument("--stock", type=int, default=1, help="images for stock, which is slow")
    parser.add_argument("--llama", type=Path)
    parser.add_argument("--llama-settings", nargs="+", default=list(peers.LLAMA_SETTINGS))
    arguments = parser.parse_args()

    random_weights, recorded = arguments.model in workload.REAL_SIZES, recording.load()
    model, network = workload.load(arguments.model, 512 if random_weights else None)
    model.chat.end_tokens = set()  # So that lengths are the recorded ones.
    spare, *views = workload.photos(arguments.photos, arguments.images)
    cycle = [recorded[number % len(recorded)] for number in range(len(views))]
    images = [
        requests_on(v, r["requests"], random_weights) for v, r in zip(views, cycle, strict=True)
    ]
    kept = fmean(image["kept"] for image in cycle)
    print(workload.describe(model))
    print(f"{len(images)} images, {fmean(map(len, images)):.0f} requests each")

    ours(model, [requests_on(spare, recorded[0]["requests"][:24], random_weights)])
    seconds, replies = workload.timed(lambda: ours(model, images))
    each = seconds / len(images)
    print(f"askance: {each:.2f} s an image, {60 / each:.1f} images a minute")
    print(
        f"  {60 * kept / each:.0f} checked questions a minute, at the recorded {kept:.1f} an image"
    )
    print(f"  projected: {10_000 / kept * each / 60:.0f} minutes for 10,000 pairs", flush=True)
    work, rate = limit.needed(model, network, images), limit.matrix_rate(model)
    print(f"limit: {work / len(images) / 1e12:.2f} TFLOP an image at {rate / 1e9:.0f} GFLOP/s")
    print(f"  askance reaches {work / rate / seconds:.0%}", flush=True)

    def report(name: str, taken: float, theirs: list[list[Any]]) -> None:
        some = images[: len(theirs)]
        # A part of the replay is scaled by its number of requests.
        whole = taken * sum(map(len, images)) / sum(map(len, some))
        same = fmean(
            a == b
            for image in zip(some, replies, theirs, strict=False)
            for request, a, b in zip(*image, strict=True)
            if request.labels
        )
        print(f"{name}: {whole / len(images):.2f} s an image, {whole / seconds:.1f}x")
        print(f"  {same:.0%} of the choices are the same", flush=True)

    for name in arguments.llama_settings if arguments.llama else ():
        with peers.llama(arguments.llama, name, model) as sender:
            began = time.perf_counter()
            theirs = run_each(lambda some: play(some, sender(len(some))), images, peers.WIDTH)
            report(f"llama.cpp, {name}", time.perf_counter() - began, theirs)
    if some := images[: arguments.stock]:
        report("stock generate", *workload.timed(lambda: peers.stock(network, model, some)))


if __name__ == "__main__":
    main()

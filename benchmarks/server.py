"""askance against a mock server, so that only its own costs are measured.

server.py busy PHOTOS   how full the default recipe keeps 64 slots of 50 ms each
server.py scale         time and memory for each image, at 5,000 and at 50,000 images
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import numpy as np
from PIL import Image

SLOTS = 64
LATENCY = 0.05


def ask(images: Path, latency: float, *flags: str) -> dict[str, Any]:
    """One whole `askance ask`, from the command line."""
    mock = [sys.executable, Path(__file__).with_name("slots.py"), str(latency), str(SLOTS)]
    with subprocess.Popen(mock, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = f"http://127.0.0.1:{server.stdout.readline().strip()}"
            out = images.with_name(f"{images.name}-run")
            command = ["ask", images, "--out", out, "--server", address, "--model", "mock"]
            began = time.monotonic()
            run = subprocess.Popen(
                [sys.executable, "-m", "askance", *command, "--no-probe", *flags]
            )
            _, status, usage = os.wait4(run.pid, 0)
            if status:
                sys.exit("askance failed")
            return json.load(urlopen(f"{address}/tally")) | {
                "seconds": time.monotonic() - began,
                "cpu": usage.ru_utime + usage.ru_stime,
                "MiB": usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10),
                "disk": sum(path.stat().st_size for path in out.rglob("*")),
                "summary": json.loads((out / "summary.json").read_text()),
            }
        finally:
            server.kill()


def busy(photos: Path, count: int, work: Path) -> None:
    """The photos are used as often as it takes, each copy with other bytes."""
    sources = sorted(photos.rglob("*.jpg"))
    work.mkdir()
    for number in range(count):
        copy = sources[number % len(sources)].read_bytes() + str(number).encode()
        (work / f"{number}.jpg").write_bytes(copy)
    run = ask(work, LATENCY)
    requests, span, images = (
        run["requests"],
        run["last"] - run["first"],
        run["summary"]["images_used"],
    )
    print(f"{images} photos, {requests / images:.0f} requests each, {requests / span:.0f} a second")
    print(f"slots busy from the first request to the last: {requests * LATENCY / SLOTS / span:.1%}")
    print(f"{1000 * run['cpu'] / requests:.2f} ms of CPU a request, peak {run['MiB']:.0f} MiB")
    print(f"run folder {run['disk'] / images / 1024:.0f} KiB a photo")


def scale(counts: list[int], work: Path) -> None:
    """Two requests an image and no latency, so that the bookkeeping is most of the work."""
    work.mkdir()
    for number in range(max(counts)):
        blotches = np.random.default_rng(number).integers(0, 256, (9, 9, 3), dtype=np.uint8)
        image = Image.fromarray(blotches).resize((128, 96))
        (folder := work / str(min(count for count in counts if number < count))).mkdir(
            exist_ok=True
        )
        image.save(folder / f"{number}.jpg")
    flags = ["--recipe", "paper", "--no-rewrite", "--no-filter", "--per-image", "1"]
    for before, count in zip([None, *counts], counts, strict=False):
        if before:
            (work / str(before)).rename(work / str(count) / "earlier")
        run = ask(work / str(count), 0, *flags, "--pairs", str(count))
        images = run["summary"]["images_asked"]
        print(
            f"{images} images: {1000 * run['seconds'] / images:.2f} ms each, of which "
            f"{1000 * run['cpu'] / images:.2f} ms of CPU; peak {run['MiB']:.0f} MiB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    full = commands.add_parser("busy")
    full.add_argument("photos", type=Path)
    full.add_argument("--images", type=int, default=1000)
    commands.add_parser("scale").add_argument(
        "--images", type=int, nargs="+", default=[5000, 50000]
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.command == "busy":
            busy(arguments.photos, arguments.images, Path(folder, "photos"))
        else:
            scale(sorted(arguments.images), Path(folder, "images"))


if __name__ == "__main__":
    main()

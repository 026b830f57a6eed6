"""What files cost, apart from any model's work.

files.py read PHOTO              a 12-megapixel JPEG, against a full decode and resize
files.py start PHOTOS RUN        seconds to the first model call, new and resumed, at 50,000 photos
files.py rows PHOTOS RUN         exports and the report, at 10,000 and 100,000 rows

RUN is any finished run of the default recipe. Large runs are made by replaying its findings.
"""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

ASKANCE = [sys.executable, "-m", "askance"]


def measure(*command: object) -> tuple[float, float]:
    """Seconds and peak MiB of a whole process. It has a small parent, whose peak it inherits."""
    parent = (
        "import resource as r, subprocess as s, sys;"
        "s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL, check=True);"
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    began = time.monotonic()
    peak = int(subprocess.check_output([sys.executable, "-Sc", parent, *map(str, command)]))
    return time.monotonic() - began, peak / 2 ** (20 if sys.platform == "darwin" else 10)


def copies(photos: Path, folder: Path, number: int) -> Path:
    """Each has other bytes after its end, so that every file has to be read."""
    sources = [path.read_bytes() for path in sorted(photos.rglob("*.jpg"))]
    for index in range(number):
        (path := folder / f"{index // 1000}/{index}.jpg").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(sources[index % len(sources)] + str(index).encode())
    return folder


def child(mode: str, recorded: str, stop: str, *arguments: str) -> None:
    """`askance ask` up to its first model call, or with recorded findings in place of a model."""
    from askance.cli import main
    from askance.engines.embedded.engine import EmbeddedEngine
    from askance.runs import asking, rounds

    query = "SELECT findings FROM work WHERE round = 1"
    found = [text for (text,) in sqlite3.connect(Path(recorded, "run.sqlite")).execute(query)]
    numbers = count()

    async def replay(*_: Any) -> str:
        if (number := next(numbers)) == int(stop):
            os._exit(0)
        return found[number % len(found)].replace('?"', f' ({number})?"')

    if mode != "new":  # The self-test would be the first call, and hide the rest of the wait.
        rounds.calibrated = lambda brief, *_, **__: brief
    if mode == "replay":
        asking._ask = replay
    else:
        EmbeddedEngine._submit = lambda *_: os._exit(0)
    sys.exit(main(["ask", *arguments]))


def start(photos: Path, recorded: Path, work: Path, number: int = 50_000) -> None:
    folder, ours = copies(photos, work / "photos", number), [sys.executable, __file__, "child"]
    run = [folder, "--out", work / "run"]
    print(f"new: {measure(*ours, 'new', recorded, -1, *run)[0]:.1f} s", flush=True)
    measure(*ours, "replay", recorded, number * 9 // 10, *run)
    print(f"resumed at 90%: {measure(*ours, 'resume', recorded, -1, *run)[0]:.1f} s")


def rows(photos: Path, recorded: Path, work: Path) -> None:
    from PIL import Image
    from playwright.sync_api import sync_playwright

    (work / "small").mkdir()
    for path in photos.rglob("*.jpg"):  # Small, so that the pixels do not hide the rows' cost.
        Image.open(path).convert("RGB").resize((96, 72)).save(work / "small" / path.name)
    first = json.loads((recorded / "summary.json").read_text())["rounds"][0]
    for wanted in (10_000, 100_000):
        number = round(1.01 * wanted * first["images"] / (first["kept"] + first["test"]))
        folder, run = copies(work / "small", work / f"{wanted}", number), work / f"run-{wanted}"
        made = measure(
            sys.executable, __file__, "child", "replay", recorded, -1, folder, "--out", run
        )
        last = json.loads((run / "summary.json").read_text())["rounds"][0]
        print(f"{last['kept'] + last['test']} rows kept of {last['proposed']}, on {number} images")
        print(f"  the run, with its report: {made[0]:.1f} s, {made[1]:.0f} MiB")
        for format in ("llama-factory", "parquet"):
            out = work / f"{format}-{wanted}"
            seconds, peak = measure(*ASKANCE, "export", run, "--format", format, "--out", out)
            print(f"  export {format}: {seconds:.1f} s, {peak:.0f} MiB")
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            began = time.monotonic()
            page.goto((run / "report.html").as_uri())
            page.screenshot()
            opened = time.monotonic()
            page.fill("[name=search]", "zzzz")
            page.wait_for_function("() => document.getElementById('status').textContent[0] == '0'")
            searched = time.monotonic() - opened
            print(f"  report: {opened - began:.2f} s to open, {searched:.1f} s to search all")


def read(photo: Path, work: Path) -> None:
    from PIL import Image, ImageOps

    from askance.images.read import read_image

    path = work / "large.jpg"
    ImageOps.fit(read_image(photo), (4000, 3000)).save(path, quality=92)

    def seconds(decode: Any, side: int) -> float:
        began = time.perf_counter()
        ImageOps.contain(decode(), (side, side), Image.Resampling.BICUBIC)
        return time.perf_counter() - began

    for name, side, area in (("SmolVLM's tile", 512, 512**2), ("1,024 tokens", 1182, 1024**2)):
        # Twice the budget is what the engines ask for, so that one decoding serves the halves too.
        ways = (lambda a=area: read_image(path, 2 * a), lambda: Image.open(path).convert("RGB"))
        ours, full = map(
            median, zip(*([seconds(w, side) for w in ways] for _ in range(15)), strict=True)
        )
        print(f"{name}: {1000 * ours:.0f} ms against {1000 * full:.0f} ms, {full / ours:.1f}x")


def main() -> None:
    if sys.argv[1:2] == ["child"]:
        return child(*sys.argv[2:])
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=["read", "start", "rows"])
    parser.add_argument("paths", type=Path, nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        {"read": read, "start": start, "rows": rows}[arguments.command](
            *arguments.paths, Path(work)
        )


if __name__ == "__main__":
    main()

"""Time every command, through the CLI and the Python API, on three kinds of image at several sizes.

The CLI's times are of a whole process, with its peak memory. The API's are of a call in a process
that has the libraries loaded. With `--model tiny` the model costs next to nothing, which leaves
askance's own cost. The report and the export replay the findings of RUN, as in files.py.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, product
from pathlib import Path

import files
import training
import workload
from PIL import ImageOps

import askance
from askance import disk
from askance.engines.embedded.hardware import SMALL_MODEL
from askance.images.find import images_under
from askance.images.read import read_image
from askance.reports.console import console

KINDS = {"coco": "photos/test", "12mp": "photos/test", "pages": "other/documents"}
COMMANDS = ("check", "train", "eval answers", "eval questions", "report", "export")


def images(data: Path, kind: str, count: int, folder: Path) -> list[Path]:
    """Each has other bytes after its end, so that none is skipped as a copy."""
    folder.mkdir()
    sources = images_under(data / KINDS[kind])[:count]
    if kind == "12mp":
        for source in sources:
            large = ImageOps.fit(read_image(source), (4000, 3000))
            large.save(folder.with_name(source.name), quality=92)
        sources = [folder.with_name(source.name) for source in sources]
    for number, source in zip(range(count), cycle(sources)):
        (folder / f"{number}{source.suffix}").write_bytes(source.read_bytes() + b"%d" % number)
    return images_under(folder)


def ways(
    command: str, work: Path, model: str, recorded: Path
) -> tuple[Sequence[object], Callable[[], object] | None]:
    """The command line, and the same as a call."""
    name, out = command.replace(" ", "_"), work / "cli" / command
    if command == "report":
        replay = [sys.executable, files.__file__, "child", "replay", recorded, -1]
        return [*replay, work / "images", "--out", out, "--model", model], None
    source = {"eval questions": "images", "export": "cli/report"}.get(command, "qa.jsonl")
    key, value = ("format", "trl") if command == "export" else ("model", model)
    line = [*files.ASKANCE, *command.split(), work / source, "--out", out, f"--{key}", value]
    call = partial(getattr(askance, name), work / source, out=work / "api" / name, **{key: value})
    return line, call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--model", default=SMALL_MODEL, help="or tiny")
    parser.add_argument("--images", type=int, nargs="+", default=[4])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--api", action="store_true")
    arguments, console.quiet = parser.parse_args(), True

    for name, line in (
        ("--help", ["-m", "askance", "--help"]),
        ("import", ["-c", "import askance"]),
    ):
        print(f"{name}: {min(files.measure(sys.executable, *line)[0] for _ in range(3)):.2f} s")
    for kind, count in product(arguments.kinds, arguments.images):
        with tempfile.TemporaryDirectory() as folder:
            work, model = Path(folder), arguments.model
            if model == "tiny":
                model = str(workload.tiny.save_model("idefics3", work / "model"))
            paths = images(arguments.data, kind, count, work / "images")
            rows = product(map(str, paths), training.PAIRS)
            disk.write_rows(
                work / "qa.jsonl", ({"image": i, "question": q, "answer": a} for i, (q, a) in rows)
            )
            for command in COMMANDS:
                line, call = ways(command, work, model, arguments.run)
                seconds, peak = files.measure(*line)
                api = f"; API {workload.timed(call)[0]:.1f} s" if arguments.api and call else ""
                said = f"{kind} x {count}, {command}: {seconds:.1f} s, {peak:.0f} MiB{api}"
                print(said, flush=True)


if __name__ == "__main__":
    main()

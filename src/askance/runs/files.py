"""The JSON Lines views of a round."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from PIL import Image

from askance import disk
from askance.images.views import Box, View
from askance.inputs.anchors import DIGEST
from askance.inputs.pairs import Pair
from askance.inputs.reviews import row_id
from askance.inputs.rows import DRILLS
from askance.programs.steps import PROGRAM
from askance.recipes.records import Asked, Candidate
from askance.runs.asking import Results
from askance.seeds import fingerprint
from askance.training.drills import COLLAGE

NAMES = ("questions.jsonl", "rejected.jsonl", "test.jsonl", "facts.jsonl", DRILLS)
PICTURES, MIRROR_OF = "drill-images", "mirror_of"
MIRROR_SIDE = 1024


def stamp(out: Path, number: int, results: Results, collages: Sequence[Pair]) -> str:
    """It changes with the rows, with where their images are, and with any touch to the files."""
    files = sorted(file for name in NAMES for file in out.glob(f"round-{number}/{name}"))
    states = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    paths = [str(view.path) for view in results.views]
    return fingerprint(NAMES, results.key, paths, states, [pair.row["id"] for pair in collages])


def write_round(out: Path, number: int, results: Results) -> None:
    def rows(kept: bool, held_out: set[bool]) -> Iterator[dict[str, Any]]:
        for asked in results:
            for candidate in asked.candidates:
                if (candidate.reason is None) == kept and asked.held_out in held_out:
                    yield _row(asked, candidate)

    folder = out / f"round-{number}"
    disk.write_rows(folder / "questions.jsonl", rows(True, {False}))
    disk.write_rows(folder / "rejected.jsonl", rows(False, {False, True}))
    if any(asked.scene.measured.groups for asked in results):
        disk.write_rows(folder / "facts.jsonl", map(_facts, results))
    if number == 1:
        disk.write_rows(folder / "test.jsonl", rows(True, {True}))


def write_drills(out: Path, number: int, drills: Iterable[Pair]) -> dict[str, int]:
    """Returns how many there are from each source."""
    sources: Counter[str] = Counter()

    def row(drill: Pair) -> dict[str, Any]:
        sources[drill.row["source"]] += 1
        view, said = drill.view, {"question": drill.question, "answer": drill.answer, **drill.row}
        if view.mirrored:
            name = saved(out, view.digest, lambda: _small(view))
            return {"image": f"../{name}", **said, MIRROR_OF: view.digest}
        own = drill.row["source"] == COLLAGE
        path = f"../{PICTURES}/{view.path.name}" if own else str(view.path)
        return {"image": path, **said, DIGEST: view.digest}

    disk.write_rows(out / f"round-{number}" / DRILLS, map(row, drills))
    return dict(sources.most_common())


def saved(out: Path, key: str, pixels: Callable[[], Image.Image]) -> str:
    """Where in the run that picture is."""
    name = f"{PICTURES}/{key}.jpg"
    if not (out / name).exists():
        disk.make_own(out / PICTURES)
        image = pixels()
        with disk.creating(out / name) as scratch:
            image.save(scratch, "JPEG", quality=90)
    return name


def _small(view: View) -> Image.Image:
    image = view.pixels(MIRROR_SIDE**2)
    image.thumbnail((MIRROR_SIDE, MIRROR_SIDE))
    return image


def _within(box: Box) -> list[float]:
    """A region around a spot may reach past the image."""
    return [round(min(max(at, 0), 1), 3) for at in box]


def _facts(asked: Asked) -> dict[str, Any]:
    groups = [asdict(group) for group in asked.scene.measured.groups]
    for thing in (thing for group in groups for thing in group["things"]):
        thing["box"] = _within(thing["box"])
    return {
        "image": str(asked.view.path),
        "image_digest": asked.view.digest,
        "medium": asked.scene.medium,
        "groups": groups,
    }


def _row(asked: Asked, candidate: Candidate) -> dict[str, Any]:
    row: dict[str, Any] = {
        "image": str(asked.view.path),
        "question": candidate.question,
        "answer": candidate.answer,
        "id": row_id(asked.view.digest, candidate.question),
        "image_digest": asked.view.digest,
        "kind": candidate.kind,
        "proposal": candidate.proposal,
        "proposal_answer": candidate.proposal_answer,
        **candidate.notes,
        "figures": candidate.figures,
    }
    if candidate.depth:
        row["depth"] = candidate.depth
    if candidate.program and candidate.facts:
        row["program"] = PROGRAM.dump_python(candidate.program, mode="json")
        row["facts"] = candidate.facts
        row["evidence"] = list(map(_within, candidate.evidence))
        row["wrong_options"] = candidate.wrong
    return row if candidate.reason is None else row | {"reason": candidate.reason}

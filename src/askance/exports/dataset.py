"""A Hugging Face data set: Parquet with the images inside, and a card on how it was made."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from askance import disk
from askance.exports.bundle import Bundle, encoded, file_name
from askance.inputs.pairs import Pair, by_image
from askance.reports.tables import as_text, markdown
from askance.results import Tally

IMAGES_A_GROUP = 16
GROUPS_A_FILE = 128
_TEXTS = ("id", "question", "answer", "kind", "proposal")
_LISTS = ("choices", "answers")
_SHOWN = ("recipe", "seed", "max_image_tokens", "per_image", "rewrite", "filter", "checks", "split")


def _schema(several: bool) -> Any:
    image, feature = pa.struct({"bytes": pa.binary(), "path": pa.string()}), {"_type": "Image"}
    columns = {"images": pa.list_(image)} if several else {"image": image}
    features = {"images": [feature]} if several else {"image": feature}
    columns |= dict.fromkeys(_TEXTS, pa.string()) | dict.fromkeys(_LISTS, pa.list_(pa.string()))
    return pa.schema(columns, {"huggingface": json.dumps({"info": {"features": features}})})


def _groups(pairs: Sequence[Pair], schema: Any) -> Iterator[Any]:
    images = by_image(pairs)
    for start in range(0, len(images), IMAGES_A_GROUP):
        some = [pairs[index] for rows in images[start : start + IMAGES_A_GROUP] for index in rows]
        views = list({view: None for pair in some for view in pair.views})
        with ThreadPoolExecutor(4) as threads:
            data = dict(zip(views, threads.map(encoded, views), strict=True))
        rows = []
        for pair in some:
            shown = [{"bytes": data[view], "path": file_name(view)} for view in pair.views]
            row = {key: str(pair.row.get(key) or "") for key in _TEXTS}
            own = {key: getattr(pair, key) for key in ("question", "answer", *_LISTS)}
            rows.append(row | own | {"image": shown[0], "images": shown})
        yield pa.Table.from_pylist(rows, schema)


def parquet(bundle: Bundle, out: Path) -> None:
    schema = _schema(any(pair.more for pairs in bundle.splits.values() for pair in pairs))
    with disk.replacing(out / "data") as folder:
        folder.mkdir()
        for split, pairs in bundle.splits.items():
            groups = _groups(pairs, schema)
            for number, first in zip(count(), groups):
                # With room in the dictionary, an image is stored once for all its rows.
                path = folder / f"{split}-{number:05}.parquet"
                with ParquetWriter(path, schema, dictionary_pagesize_limit=2**30) as file:
                    for group in chain([first], islice(groups, GROUPS_A_FILE - 1)):
                        file.write_table(group)
    disk.write_text(out / "README.md", ["\n".join(_card(bundle)), "\n"])


def _card(bundle: Bundle) -> Iterator[str]:
    """It may be published, so it names no path and no server."""
    yield "---\ntask_categories:\n- visual-question-answering\ntags:\n- synthetic\n- askance"
    yield "configs:\n- config_name: default\n  data_files:"
    for split in bundle.splits:
        yield f"  - split: {split}\n    path: data/{split}-*"
    yield "---\n\n# Visual questions\n"
    sizes = [[s, str(len(p)), str(len(by_image(p)))] for s, p in bundle.splits.items()]
    yield markdown([["Split", "Rows", "Images"], *sizes])
    yield f"\nExported by askance {version('askance')}. The images are upright and without tags."
    yield "They keep their owners' licences."
    if not (summary := bundle.summary):
        return
    corrected = sum("corrected" in pair.row for pairs in bundle.splits.values() for pair in pairs)
    yield "\n## How it was made\n"
    yield f"{as_text(_name(summary['model']))} wrote the questions and the answers, from unlabeled"
    yield f"images. Some are wrong. {corrected} rows were corrected in review."
    yield "The splits share no image, and no near-duplicate that askance could find.\n"
    settings = [[key, json.dumps(summary["settings"][key])] for key in _SHOWN]
    yield markdown([["Setting", "Value"], *settings]) + "\n"
    rounds = [
        [
            str(round["number"]),
            *(_name(round[part]) for part in ("proposed_by", "checked_by")),
            str(round["proposed"]),
            str(round["kept"] + round["test"]),
        ]
        for round in summary["rounds"]
    ]
    yield markdown([["Round", "Proposed by", "Checked by", "Proposals", "Kept"], *rounds])
    for name, tally in (summary["self_test"] or {}).get("planted", {}).items():
        yield f"\nPlanted {name}: {Tally(**tally)}."


def _name(weights: dict[str, str]) -> str:
    path = Path(weights["name"])
    return path.name if path.is_absolute() else weights["name"]

"""Hugging Face data sets: the paper's benchmarks by name, any other as `hf:...`, or a saved one."""

import re
from pathlib import Path
from typing import Any

from askance.errors import UserError
from askance.extras import extra

BENCHMARKS = {
    "cv-bench": "hf:nyu-visionx/CV-Bench:default:test",
    "cv-bench-2d": "hf:nyu-visionx/CV-Bench:2D:test",
    "cv-bench-3d": "hf:nyu-visionx/CV-Bench:3D:test",
    "spar-bench": "hf:jasonzhango/SPAR-Bench:test",
    "spar-bench-tiny": "hf:jasonzhango/SPAR-Bench-Tiny:test",
    "vstar": "hf:lmms-lab-encoder/vstar-bench:test",
    "realworldqa": "hf:lmms-lab-encoder/RealWorldQA:test",
}
OF_THE_PAPER = ("cv-bench-2d", "cv-bench-3d", "spar-bench", "vstar", "realworldqa")
SPLITS = {"train", "validation", "test"}


def _spelled(name: str) -> str:
    return re.sub(r"[-_ ]|bench", "", name.lower().replace("*", "star"))


def _address(source: str | Path) -> str | None:
    """A file or folder of the same name comes first."""
    named = {_spelled(name): address for name, address in BENCHMARKS.items()}
    address = named.get(_spelled(str(source)), str(source))
    return address if address.startswith("hf:") and not Path(source).exists() else None


def is_dataset(source: str | Path) -> bool:
    saved = (Path(source, "dataset_dict.json"), *Path(source).glob("data-00000-of-*.arrow"))
    return bool(_address(source)) or any(path.exists() for path in saved)


def load(source: str | Path) -> Any:
    """`hf:OWNER/NAME`, `hf:OWNER/NAME:SPLIT` or `hf:OWNER/NAME:CONFIG:SPLIT`."""
    datasets = extra("datasets", f"The data set {source}")
    try:
        if address := _address(source):
            name, *rest = address.removeprefix("hf:").split(":")
            found = datasets.load_dataset(name, *rest[:-1], split=rest[-1] if rest else None)
        else:
            found = datasets.load_from_disk(str(source))
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(
            f"The data set {source} does not load ({str(error).strip().splitlines()[0]}). Check "
            "the connection and `hf auth login`, or give a copy of it as Parquet or TSV."
        ) from None
    if not isinstance(found, dict):
        return found
    if len(found) > 1:
        way = f"{source}:SPLIT" if address else Path(source, "SPLIT")
        raise UserError(f"{source} has the splits {', '.join(found)}. Name one, as {way}.")
    return next(iter(found.values()))

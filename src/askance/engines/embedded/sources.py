"""From what `--model` names to files on disk and the identity of their weights."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
from pydantic import BaseModel, PositiveInt, ValidationError
from safetensors import SafetensorError, safe_open

from askance.errors import UserError
from askance.seeds import fingerprint

CARD = "askance.json"
"""In every model folder that askance writes: the pixel budget and the lineage."""
_NEEDED = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]


class _Parent(BaseModel, strict=True):
    name: str
    identity: str


class _Card(BaseModel, strict=True):
    """What is relied on. A merged copy of someone else's model has none of it."""

    max_image_tokens: PositiveInt | None = None
    trained_from: _Parent | None = None


class _AdapterConfig(BaseModel, strict=True):
    base_model_name_or_path: str
    peft_type: str


@dataclass(frozen=True)
class Source:
    name: str
    """A hub id or an absolute path."""
    folder: Path
    identity: str
    """Follows from the weights' content, so it survives a move and changes with an update."""
    base: "Source | None"
    """The model underneath, if this one is an adapter."""
    max_image_tokens: int | None
    """The budget that the model was trained at, if askance trained it."""


def locate(name: str | Path, trained_from: Source | None = None) -> Source:
    """`trained_from` saves looking for an adapter's base, which may have moved since."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        folder = folder.resolve()
        name = folder
    else:
        folder = _download(str(name))
    adapter = folder / "adapter_config.json"
    weights = sorted(folder.glob("*.safetensors"))
    if not weights or not (adapter.exists() or (folder / "config.json").exists()):
        inner = folder / "model"
        advice = f"Pass {inner}." if inner.is_dir() else "Pass a hub id or a saved model's folder."
        raise UserError(f"{name} holds no model (a config and .safetensors weights). {advice}")
    base = None
    if adapter.exists():
        named = read_json(adapter, _AdapterConfig)["base_model_name_or_path"]
        for file in weights:
            _check_whole(file)
        base = (trained_from.base or trained_from) if trained_from else locate(named)
    return Source(
        name=str(name),
        folder=folder,
        identity=fingerprint(base and base.identity, [_digest(file) for file in weights]),
        base=base,
        max_image_tokens=read_card(folder).get("max_image_tokens"),
    )


def found_here(source: Source) -> Source:
    """The same weights on this machine, which may not be the one that located them."""
    if source.folder.is_dir() and (not source.base or source.base.folder.is_dir()):
        return source
    here = locate(source.name)
    if here.identity != source.identity:
        raise UserError(f"{source.name} is not the same model on every machine. Update it on all.")
    return here


def read_card(folder: Path) -> dict[str, Any]:
    """Empty unless the folder holds a whole model that askance trained."""
    return read_json(folder / CARD, _Card) if (folder / CARD).exists() else {}


def read_json(path: Path, shape: type[BaseModel] | None = None) -> dict[str, Any]:
    """The object in one of a model's files."""
    try:
        found = json.loads(path.read_bytes())
        if not isinstance(found, dict):
            raise ValueError("it holds no JSON object")
        if shape:
            shape.model_validate(found)
    except ValidationError as error:
        fault = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except ValueError as error:
        raise damaged(path, error) from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    return found


def damaged(what: Path | str, cause: Exception | str) -> UserError:
    return UserError(
        f"{what} is damaged ({' '.join(str(cause).split())[:200]}). Restore it from a copy, or "
        "remove the model's folder and fetch or train the model again."
    )


def _check_whole(weights: Path) -> None:
    """The header says how long the file must be."""
    try:
        with safe_open(weights, "numpy"):
            pass
    except (SafetensorError, OSError) as error:
        raise damaged(weights, error) from None


def _download(name: str) -> Path:
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=_NEEDED))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UserError(
            f"The model {name!r} is not a folder here and could not be fetched from the Hugging "
            f"Face hub ({cause}). Check the spelling and the connection; for a private or gated "
            "model, run `hf auth login`."
        ) from None


def _digest(path: Path) -> str:
    """The hub's cache names a file by this very hash, which saves reading gigabytes."""
    blob = path.readlink() if path.is_symlink() else path  # What lies past that has another name.
    if blob.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", blob.name):
        return blob.name
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

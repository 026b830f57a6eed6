"""What single cells hold: text, lists, and images as paths or as the bytes themselves."""

import ast
import base64
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from askance.images.unpack import unpack
from askance.inputs.tables import IMAGE_COLUMNS, USUAL_IMAGE_COLUMNS, Row

MAX_CHARACTERS = 8000
MAX_IMAGES = 64


def is_blank(value: object) -> bool:
    """NaN is how pandas writes a missing value."""
    return value in (None, []) or value != value or (isinstance(value, str) and not value.strip())


def text(value: object, key: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if is_blank(value) or not isinstance(value, str | int | float):
        raise ValueError(f"`{key}` is missing, empty or not text")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if len(said := str(value).strip()) > MAX_CHARACTERS:
        raise ValueError(f"`{key}` is over {MAX_CHARACTERS:,} characters")
    said.encode()  # Raises for half a surrogate pair, which no tokenizer takes.
    return said.replace("\N{NO-BREAK SPACE}", " ").replace("\r\n", "\n")


def as_list(value: object) -> list[object] | None:
    """A list, or one that JSON or Python wrote into a cell."""
    if isinstance(value, str) and re.fullmatch(r"(?s)\s*\[.*\]\s*", value):
        if re.search(r"'\s+'", value):
            return None  # NumPy's ['a' 'b'], which Python would read as ['ab'].
        for parse in (json.loads, ast.literal_eval):
            try:
                return list(parse(value.strip()))
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return value if isinstance(value, list) else None


def texts(value: object, key: str) -> tuple[str, ...]:
    if (values := [] if is_blank(value) else as_list(value)) is None:
        raise ValueError(f'`{key}` must be a list, such as ["cat", "dog"]')
    # VQA's own files give each answer as an object, and some files each option.
    return tuple(
        text(v.get("answer", v.get("text")) if isinstance(v, dict) else v, key) for v in values
    )


def is_embedded(cell: object) -> bool:
    first = cell[0] if isinstance(cell, list) and cell else cell
    return isinstance(first, bytes) or (isinstance(first, dict) and "bytes" in first)


def image_column(row: Row) -> str | None:
    embedded = [name for name, cell in row.items() if is_embedded(cell)]
    # Beside these two, a path is only where the image once came from.
    inside = (name for name in ("image_bytes", "decoded_image") if name in embedded)
    names = (*inside, *USUAL_IMAGE_COLUMNS, *embedded, *IMAGE_COLUMNS)
    return next((name for name in names if not is_blank(row.get(name))), None)


@dataclass(frozen=True)
class Shelf:
    """Where the images of one table are."""

    root: Path
    """Of relative paths."""
    out: Path
    """The folder to unpack into."""

    def files(self, cell: object, write: bool = True) -> list[str]:
        """Absolute paths. Without `write`, an embedded image is only given its name."""
        cells = as_list(cell) or [cell]
        if len(cells) > MAX_IMAGES:
            raise ValueError(f"it has more than {MAX_IMAGES} images")
        return [self._file(one, write) for one in cells]

    def _file(self, cell: object, write: bool) -> str:
        if isinstance(cell, dict):
            cell = cell.get("bytes") or cell.get("path") or cell.get("url") or cell.get("data")
        if isinstance(cell, str) and (encoded := _BASE64.fullmatch(cell)):
            cell = base64.b64decode(encoded[1] + "==")
        if isinstance(cell, bytes):
            return str(unpack(cell, self.out, write))
        if not isinstance(cell, str) or "\0" in cell:
            raise ValueError("`image` is missing or not a path")
        if re.match(r"https?://", cell):
            raise ValueError(f"{cell[:80]} is an address, and askance fetches none; download it")
        return _absolute(self.root, cell)


# A long path without a dot or a dash would match too, so it must start as an image format does.
_BASE64 = re.compile(
    r"(?:data:[^,]*,|(?=/9j/|iVBOR|UklGR|R0lGO|Qk|SUkq|TU0A|AAAA))([A-Za-z0-9+/\s]{64,})=*\s*"
)


def _absolute(root: Path, name: str) -> str:
    tidied = os.path.expanduser(name.strip().removeprefix("file://").replace("\\", "/"))  # noqa: PTH111
    exact = tidied == name or os.path.lexists(root / name)
    return os.path.realpath(root / (name if exact else tidied))

"""From whatever IMAGES names to files: folders, globs, lists, tables and data sets."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from askance.errors import UserError
from askance.images.find import LITTER, pictures_under
from askance.images.formats import SIDECARS, SUFFIXES, holds_pictures, is_image_name, why_not_read
from askance.inputs.cells import Shelf
from askance.inputs.rows import NO_IMAGE, locate_rows
from askance.inputs.tables import IMAGE_COLUMNS, is_table, open_text
from askance.options import Images, each
from askance.written import OWN


@dataclass(frozen=True)
class Listing:
    root: Path
    """The folder that holds all the images."""
    paths: list[Path]
    """With the PDFs, archives and their like, which a scan names as skipped."""

    @property
    def images(self) -> list[Path]:
        return [path for path in self.paths if not why_not_read(path.name)]


def list_images(
    images: Images, out: Path, limit: int | None = None, root: str | None = None
) -> Listing:
    """Of a data set, only a sample of `limit` rows is unpacked into `out`."""
    named = _without_sidecars(each(images))
    paths = list(dict.fromkeys(p for source in named for p in _files(source, out, limit, root)))
    if not (usable := Listing(Path(), paths).images):
        for path in paths:
            raise UserError(f"There is no image to use. {path} is {why_not_read(path.name)}.")
        raise UserError(
            f"{', '.join(named[:3]) or 'IMAGES'} holds no images. Give a folder with "
            f"files ending in {', '.join(sorted(SUFFIXES))}; subfolders are searched too."
        )
    if len(named) == 1 and Path(named[0]).is_dir():
        folder = Path(named[0]).resolve()
        if usable[0].is_relative_to(folder):
            return Listing(folder, paths)
    return Listing(Path(os.path.commonpath({path.parent for path in usable})), paths)


def _without_sidecars(named: list[str]) -> list[str]:
    """A shell's `photos/*` also names each photo's caption and tags, which are no lists."""
    images = [Path(name) for name in named if is_image_name(Path(name).name)]
    stems = {stem for path in images for stem in (path, path.with_suffix(""))}

    def is_sidecar(path: Path) -> bool:
        could_list = is_table(path) and path.with_suffix("") not in stems
        return bool(images) and path.suffix.lower() in SIDECARS and not could_list

    return [name for name in named if not is_sidecar(Path(name))]


def _files(source: str | Path, out: Path, limit: int | None, root: str | None) -> list[Path]:
    path = Path(source).expanduser()
    if path.is_file() and path.suffix.lower() in (".txt", ".lst", ".list"):
        return list(_listed(path, Shelf(Path(root) if root else path.parent, out)))
    if is_table(source) and (path.exists() or not glob.has_magic(str(source))):
        return list(_tabled(source, out, limit, root))
    if path.is_dir():
        found = pictures_under(path)
        shards = not any(is_image_name(p.name) for p in found) and any(path.rglob("*.parquet"))
        return [*_tabled(path, out, limit, root), *found] if shards else found
    if path.exists():
        return [path.parent.resolve() / path.name]
    # pathlib's `**`, unlike that of `glob`, does not follow links round a loop.
    start = next(folder for folder in path.parents if folder.is_dir())
    pattern = re.sub(r"\*\*(?=[^/\\])", "**/*", str(path.relative_to(start)))
    try:
        matches = sorted(start.glob(pattern))
    except ValueError as error:
        raise UserError(f"{source}: {error}.") from None
    if not matches:
        raise UserError(f"{source} does not exist. Give a folder of images, a glob or a list.")
    wanted = (
        match
        for match in matches
        if (match.is_dir() or holds_pictures(match.name) or match.suffix == ".parquet")
        and not any(part in LITTER or part[0] == "." for part in match.relative_to(start).parts)
        and not (match if match.is_dir() else match.parent).joinpath(OWN).exists()
    )
    return [file for match in wanted for file in _files(match, out, limit, root)]


def _listed(path: Path, shelf: Shelf) -> Iterator[Path]:
    with open_text(path) as file:
        lines = [line.strip() for line in file]
    for number, line in enumerate(lines, 1):
        if line and not line.startswith("#") and line.lower() not in IMAGE_COLUMNS:
            try:
                # Windows' "Copy as path" puts quotes round each.
                yield from map(Path, shelf.files(line.removeprefix('"').removesuffix('"')))
            except ValueError as error:
                raise UserError(f"{path}, line {number}: {error}.") from None


def _tabled(source: str | Path, out: Path, limit: int | None, root: str | None) -> Iterator[Path]:
    for entry in locate_rows(source, out, root=root, needs=IMAGE_COLUMNS, sample=limit):
        if entry.fault and entry.fault != NO_IMAGE:
            raise UserError(f"{entry.place}: {entry.fault}.")
        yield from map(Path, entry.files)

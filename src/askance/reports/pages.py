"""HTML that opens offline: report.html, with further pages and thumbnails under report/."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from askance import disk
from askance.images.read import read_image
from askance.images.views import View

IMAGES_A_PAGE = 200
THUMBNAIL = 512
NEAR = 25
"""Pages linked on either side of each."""
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_pages(
    out: Path,
    template: str,
    views: Sequence[View],
    entry: Callable[[View], Mapping[str, Any]],
    **values: Any,
) -> None:
    """`entry` gives what the template shows beside an image."""
    starts = range(0, max(1, len(views)), IMAGES_A_PAGE)
    names = ["report.html", *(f"report/page-{n}.html" for n in range(2, len(starts) + 1))]
    for page, (start, name) in enumerate(zip(starts, names, strict=True), 1):
        up = "../" if page > 1 else ""
        shown = [
            {"thumbnail": up + _thumbnail(out, view), "name": view.path.name, **entry(view)}
            for view in views[start : start + IMAGES_A_PAGE]
        ]
        near = {1, len(names), *range(max(1, page - NEAR), min(len(names), page + NEAR) + 1)}
        links = {number: up + names[number - 1] for number in sorted(near)}
        text = _TEMPLATES.get_template(template).generate(
            values, images=shown, page=page, links=links
        )
        disk.write_text(out / name, text)


def _thumbnail(out: Path, view: View) -> str:
    name = f"report/{view.digest}.jpg"
    if not (out / name).exists():
        image = read_image(view.path, at_least=THUMBNAIL)
        image.thumbnail((THUMBNAIL, THUMBNAIL))
        with disk.replacing(out / name) as scratch:
            image.save(scratch, "JPEG", quality=82)
    return name

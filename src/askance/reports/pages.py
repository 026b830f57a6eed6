"""HTML that opens offline: report.html, with thumbnails and further rows under report/."""

import base64
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from askance import disk
from askance.errors import UnreadableImage
from askance.images.read import read_image
from askance.images.views import View

WEB = Path(__file__).with_name("web")
OUTPUTS = ("report.html", "report/rows-*.js")
IMAGES_A_PART = 200
"""The page itself holds one part, so it opens as fast however large the run is."""
THUMBNAIL = 512
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(WEB), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters["duration"] = lambda seconds: timedelta(seconds=round(seconds))


def render(name: str, script: str, **values: Any) -> str:
    """A page whose policy lets it run the named script of ours, and no other."""
    code = (WEB / script).read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    template = _TEMPLATES.get_template(f"{name}.html.jinja")
    return template.render(values, script=Markup(code), script_hash=f"sha256-{digest}")


def write_pages(
    out: Path,
    name: str,
    views: Sequence[View],
    entry: Callable[[View], Mapping[str, Any]],
    **values: Any,
) -> None:
    """`entry` gives what the card of an image shows beside it."""
    card = vars(_TEMPLATES.get_template(f"{name}-card.html.jinja").module)["card"]
    disk.make_own(out / "report")

    def cards(start: int) -> list[Markup]:
        some = views[start : start + IMAGES_A_PART]
        with ThreadPoolExecutor(4) as threads:
            shown = zip(some, threads.map(partial(pictured, out), some), strict=True)
            return [card({**picture, **entry(view)}) for view, picture in shown]

    starts = range(IMAGES_A_PART, len(views), IMAGES_A_PART)
    for number, start in enumerate(starts, 1):
        disk.write_text(out / f"report/rows-{number}.js", [f"addCards({json.dumps(cards(start))})"])
    page = render(name, "filter.js", cards=cards(0), parts=len(starts), images=len(views), **values)
    disk.write_text(out / "report.html", [page])


def pictured(out: Path, view: View) -> dict[str, str]:
    name = f"report/{view.digest}.jpg"
    if not (out / name).exists():
        with suppress(UnreadableImage):  # Gone since it was asked about. Its rows are still shown.
            image = read_image(view.path, THUMBNAIL**2 / 2)
            image.thumbnail((THUMBNAIL, THUMBNAIL))
            with disk.creating(out / name) as scratch:
                image.save(scratch, "JPEG", quality=82)
    return {"thumbnail": name, "name": view.path.name}

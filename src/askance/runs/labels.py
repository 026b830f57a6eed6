"""The user's boxes in a run, which may gain images but not change for those already asked about."""

from collections.abc import Callable, Sequence

from askance.errors import UserError
from askance.facts.records import Group
from askance.images.views import View
from askance.inputs.boxes import read_boxes
from askance.progress import say
from askance.runs.store import Store
from askance.settings import Settings

Labels = Callable[[View], tuple[Group, ...]]


def labels_of(settings: Settings, views: Sequence[View], store: Store | None = None) -> Labels:
    boxes = read_boxes(settings.boxes, settings.complete, views) if settings.boxes else None
    now = boxes.identities() if boxes else {}
    if store and (before := store.note("boxes") or {}) != now:
        asked = store.asked_about()
        for view in views:
            if view.digest in asked and before.get(view.digest) != now.get(view.digest):
                raise UserError(
                    f"{store.path.parent} holds questions about {view.path} that were asked with "
                    "other boxes. Repeat the earlier --boxes to resume it, or choose another --out."
                )
        store.set_note("boxes", {digest: before[digest] for digest in asked & {*before}} | now)
    if boxes and len(now) < len(views):
        say(f"{settings.boxes} lists {len(now):,} of the {len(views):,} images.", "yellow")
    return boxes.of if boxes else lambda _: ()

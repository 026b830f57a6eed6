"""The images of a run: which are used, in what order, and which are held out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askance.errors import UserError
from askance.images.likeness import scenes
from askance.images.views import View
from askance.images.whereabouts import Whereabouts
from askance.inputs.images import Listing
from askance.progress import say
from askance.recipes.select import quotas
from askance.results import Skipped
from askance.runs.scan import Found, Scan
from askance.runs.store import Store
from askance.seeds import fingerprint
from askance.settings import Settings

ONE_SUBFOLDER = "--split subfolder needs images in at least two subfolders."
MOST_HELD_OUT = 1000
"""More images than this would cost training data and barely narrow an interval."""


@dataclass(frozen=True)
class Split:
    views: list[View]
    held_out: frozenset[str]
    skipped: list[Skipped]

    def side(self, held_out: bool) -> list[View]:
        return [view for view in self.views if (view.digest in self.held_out) == held_out]

    def quotas(self, settings: Settings, with_held_out: bool) -> list[tuple[View, int]]:
        """The images to ask about, in order. The two sides share a budget by their sizes."""
        train, test = self.side(False), self.side(True) if with_held_out else []
        pairs = settings.pairs
        for_test = pairs and pairs * len(test) // len(self.views)
        shares: dict[View, int] = {}
        for views, budget in ((train, pairs and pairs - (for_test or 0)), (test, for_test)):
            if views:
                shares |= dict(
                    zip(views, quotas(len(views), budget, settings.per_image), strict=True)
                )
        return [(view, shares[view]) for view in self.views if shares.get(view)]


def check_split(listing: Listing, settings: Settings) -> None:
    if settings.split == "subfolder" and settings.held_out:
        parents = {path.parent for path in listing.images}
        if len({parent.relative_to(listing.root).parts[:1] for parent in parents}) < 2:
            raise UserError(ONE_SUBFOLDER)


def gather(root: Path, scan: Scan, settings: Settings, store: Store) -> Split:
    """Images that the run knows keep their place and side; new ones follow in seeded order.

    One that has been asked about stays in the run, whatever is named and however low the limit.
    """
    known, asked, last_seen = store.images(), store.asked_about(), store.files()
    placed = {digest for digest, *_ in known}
    found = {entry.view.digest: entry for entry in scan.first(settings.limit, placed)}
    views, gone = _earlier(asked - set(found), last_seen, store.path.parent, settings)
    views |= {digest: entry.view for digest, entry in found.items()}
    order = [digest for digest, *_ in known if digest in views]
    fresh = [digest for digest in found if digest not in placed]
    fresh = fresh[: settings.limit and max(0, settings.limit - len(order))]
    rows = [(d, found[d].likeness, _group(root, found[d], settings.split)) for d in fresh]
    # The first images of a large folder set the thresholds, before there is a split.
    sides = _split(known, rows[::-1] if scan.large else rows, settings)
    store.add_images((d, sides[d], like, group) for d, like, group in rows if d in sides)
    bridge = "resembles both a held-out image and a training image"
    skipped = [*scan.skipped, *gone] + [
        Skipped(path=str(found[d].view.path), reason=bridge) for d in fresh if d not in sides
    ]
    say_skipped(skipped)
    usable = enumerate(digest for digest in order + fresh if digest in sides)
    used = [d for at, d in usable if d in asked or not settings.limit or at < settings.limit]
    held_out = frozenset(digest for digest in used if sides[digest])
    return Split([views[digest] for digest in used], held_out, skipped)


def _earlier(
    digests: Set[str], last_seen: Mapping[str, tuple[str, Any]], out: Path, settings: Settings
) -> tuple[dict[str, View], list[Skipped]]:
    """The run's images that were not named this time: those that can be found, and the others."""
    paths = {known[0]: Path(path) for path, (_, known) in last_seen.items() if known[0] in digests}
    whereabouts = Whereabouts(paths.values(), out)
    found = {digest: whereabouts.find(path, digest) for digest, path in paths.items()}
    if settings.without_missing:  # One that was moved away is not wanted back.
        found = {digest: now for digest, now in found.items() if now == paths[digest].resolve()}
    views = {digest: View(now, digest) for digest, now in found.items() if now}
    lost = sorted(str(paths.get(digest, "one that was changed")) for digest in digests - set(views))
    if lost and not settings.without_missing:
        raise UserError(
            f"{out} holds the rows of {len(lost)} images that are gone or changed, such as "
            f"{lost[0]}. Put them back, name their new folder too, or choose another --out. "
            "To go on without their rows, add --without-missing."
        )
    if views:
        say(f"Keeping {len(views)} images that {out} already has rows for.")
    return views, [Skipped(path=path, reason="gone, so its rows are left out") for path in lost]


def say_skipped(skipped: Sequence[Skipped]) -> None:
    for entry in skipped[:20]:
        say(f"Skipped {entry.path}: {entry.reason}.", "yellow")
    if skipped[20:]:
        say(f"Skipped {len(skipped) - 20} more files, which summary.json names.", "yellow")


def resembling(ours: Sequence[View], theirs: Sequence[View], store: Store) -> set[str]:
    """The digests of our images that are among theirs, or near-duplicates of those."""
    paths = sorted({view.path for view in (*ours, *theirs)})
    with Scan(paths, 0, store.path.parent, store) as scan:
        found = scan.first()
    labels = scenes([entry.likeness for entry in found])
    scene = {entry.view.digest: label for entry, label in zip(found, labels, strict=True)}
    used = {scene.get(view.digest) for view in theirs}
    return {view.digest for view in ours if scene.get(view.digest) in used}


def apart_from(split: Split, benchmark: Sequence[View], store: Store) -> Split:
    """Also hold out the images that a benchmark uses, and their near-duplicates."""
    shared = resembling(split.views, benchmark, store)
    if shared:
        say(
            f"{len(shared)} images are in the benchmark or look like one that is: holding them out."
        )
    split = replace(split, held_out=split.held_out | shared)
    if not split.side(False):
        raise UserError(
            "The benchmark uses every image, which leaves none to train on. Add images."
        )
    return split


def _group(root: Path, found: Found, split: str) -> str:
    """Shared by images that must stay on one side, as the pages of one document do."""
    if split == "scene":
        return found.document
    # A digest, because SQLite takes only names that are valid UTF-8.
    return fingerprint(found.origin.relative_to(root).parts[:-1][:1])


def _split(
    known: list[tuple[str, bool, str, str]], fresh: list[tuple[str, str, str]], settings: Settings
) -> dict[str, bool]:
    """Whether each image is held out. A new one that would join the two sides has no entry."""
    sides = {digest: held for digest, held, *_ in known}
    if not fresh:
        return sides
    everything = [(digest, like, folder) for digest, _, like, folder in known] + fresh
    together = [group for *_, group in everything]
    if settings.split == "subfolder" and len(set(together)) < 2 and settings.held_out:
        raise UserError(ONE_SUBFOLDER)
    groups = defaultdict(list)
    labels = scenes([like for _, like, _ in everything], together)
    for (digest, *_), label in zip(everything, labels, strict=True):
        groups[label].append(digest)

    undecided = []
    for group in groups.values():
        taken = {sides[digest] for digest in group if digest in sides}
        if len(taken) == 1:
            sides |= dict.fromkeys(group, taken.pop())
        elif not taken:
            undecided.append(group)
    wanted = min(MOST_HELD_OUT, int(settings.held_out * len(everything)))
    room = wanted - sum(sides.values())
    for group in undecided:
        hold = len(group) <= room
        room -= hold * len(group)
        sides |= dict.fromkeys(group, hold)
    if wanted and len(undecided) > 1 and not any(sides.values()):
        smallest = min(undecided, key=len)
        sides |= dict.fromkeys(smallest, True)
    return sides

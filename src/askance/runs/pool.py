"""The images of a run: which are used, in what order, and which are held out."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from askance.errors import UnreadableImage, UserError
from askance.images.find import Identity, identify
from askance.images.likeness import scenes
from askance.images.views import View
from askance.questions.select import quotas
from askance.reports.progress import progress, say
from askance.results import Skipped
from askance.runs.store import Store
from askance.seeds import fingerprint
from askance.settings import Settings

MOST_HELD_OUT = 1000
"""More images than this would cost training data and barely narrow an interval."""


@dataclass(frozen=True)
class Pool:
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


def gather(root: Path, paths: Sequence[Path], settings: Settings, store: Store) -> Pool:
    """Images that the run knows keep their place and side; new ones follow in seeded order."""
    found, skipped = survey(paths, store)
    known = store.images()
    order = [digest for digest, *_ in known if digest in found]
    fresh = seeded_order(set(found) - set(order), settings.seed)
    fresh = fresh[: settings.limit and max(0, settings.limit - len(order))]
    rows = [(d, found[d][1].likeness, _subfolder(root, found[d][0])) for d in fresh]
    sides = _split(known, rows, settings)
    store.add_images((d, sides[d], like, folder) for d, like, folder in rows if d in sides)
    bridge = "resembles both a held-out image and a training image"
    skipped += [Skipped(path=str(found[d][0]), reason=bridge) for d in fresh if d not in sides]
    for entry in skipped[:20]:
        say(f"Skipped {entry.path}: {entry.reason}.", "yellow")
    used = [digest for digest in order + fresh if digest in sides][: settings.limit]
    held_out = frozenset(digest for digest in used if sides[digest])
    return Pool([View(found[digest][0], digest) for digest in used], held_out, skipped)


def apart_from(pool: Pool, benchmark: Sequence[Path], store: Store) -> Pool:
    """Also hold out the images that a benchmark uses, and their near-duplicates."""
    theirs = [identity.likeness for _, identity in survey(benchmark, store)[0].values()]
    ours = {digest: like for digest, _, like, _ in store.images()}
    labels = scenes([*theirs, *(ours[view.digest] for view in pool.views)])
    used = set(labels[: len(theirs)])
    shared = {
        v.digest
        for v, label in zip(pool.views, labels[len(theirs) :], strict=True)
        if label in used
    }
    if shared:
        say(
            f"{len(shared)} images are in the benchmark or look like one that is: holding them out."
        )
    pool = replace(pool, held_out=pool.held_out | shared)
    if not pool.side(False):
        raise UserError(
            "The benchmark uses every image, which leaves none to train on. Add images."
        )
    return pool


def seeded_order(digests: set[str], seed: int) -> list[str]:
    return sorted(digests, key=lambda digest: fingerprint(seed, digest))


def survey(
    paths: Sequence[Path], store: Store | None = None
) -> tuple[dict[str, tuple[Path, Identity]], list[Skipped]]:
    """The usable files by digest, and the others with their reasons."""
    cached, new = store.files() if store else {}, {}

    def examine(path: Path) -> Identity | str:
        try:
            status = path.stat()
            key = str(path), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            if key not in cached:
                new[key] = astuple(identify(path))
            return Identity(*cached.get(key) or new[key])
        except UnreadableImage as error:
            return error.reason
        except OSError as error:
            return f"cannot be opened ({error.strerror})"

    found: dict[str, tuple[Path, Identity]] = {}
    skipped = []
    with ThreadPoolExecutor(4) as threads, progress("reading", len(paths), "files") as advance:
        for path, result in zip(paths, threads.map(examine, paths), strict=True):
            if isinstance(result, str):
                skipped.append(Skipped(path=str(path), reason=result))
            elif result.digest in found:
                skipped.append(
                    Skipped(path=str(path), reason=f"a copy of {found[result.digest][0]}")
                )
            else:
                found[result.digest] = path, result
            advance()
    if store:
        store.add_files(new)
    if not found:
        raise UserError(
            f"None of the {len(paths)} image files can be used. The first, {skipped[0].path}, is "
            f"{skipped[0].reason}. Replace them, or give another folder."
        )
    return found, skipped


def _subfolder(root: Path, path: Path) -> str:
    # A digest, because SQLite takes only names that are valid UTF-8.
    return fingerprint(path.relative_to(root.resolve()).parts[:-1][:1] if root.is_dir() else ())


def _split(
    known: list[tuple[str, bool, str, str]], fresh: list[tuple[str, str, str]], settings: Settings
) -> dict[str, bool]:
    """Whether each image is held out. A new one that would join the two sides has no entry."""
    sides = {digest: held for digest, held, *_ in known}
    if not fresh:
        return sides
    everything = [(digest, like, folder) for digest, _, like, folder in known] + fresh
    together = [folder for *_, folder in everything] if settings.split == "subfolder" else None
    if together and len(set(together)) < 2 and settings.held_out:
        raise UserError("--split subfolder needs images in at least two subfolders.")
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

"""`ask` and `evolve`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

from askance import disk
from askance.commands.session import session
from askance.errors import UserError
from askance.images.views import View
from askance.inputs.images import Listing, list_images
from askance.inputs.pairs import Pair, identity, read_pairs
from askance.options import Images
from askance.prompts import Prompts
from askance.reports import pages
from askance.reports.run_report import write_report
from askance.reports.terminal import say_summary
from askance.results import Skipped, Summary
from askance.runs import files, split
from askance.runs.calibration import LARGE_LOT, read_examples, stored_self_test
from askance.runs.identity import closed, hold_to
from askance.runs.roles import STAGES, RoleHosts
from askance.runs.rounds import Run
from askance.runs.scan import SMALL, Scan
from askance.runs.summarise import is_exhausted, notes
from askance.seeds import fingerprint
from askance.settings import Settings, Training
from askance.training.job import check_processes

OUTPUTS = (*(f"round-*/{name}" for name in files.NAMES), "summary.json", *pages.OUTPUTS)
MOST_ROUNDS = 100
# These are held to elsewhere, by content or only once training starts, or may change freely.
_NOT_COMPARED = {"model", "max_image_tokens", "prompts", "examples", "benchmark", "limit"}
_NOT_COMPARED |= {"roles", "server", "api_key_env", "concurrency", "probe", "weights", "take_turns"}
_NOT_COMPARED |= {"ray", "workers", "processes", "image_root", "runs", "without_missing", "boxes"}
_NOT_COMPARED |= {"gate", "embedder", "collages"} | set(Training.model_fields) - {"seed"}


def check_rounds(rounds: int, settings: Settings) -> None:
    if not 1 <= rounds <= MOST_ROUNDS:
        raise UserError(f"--rounds is {rounds}; it must be from 1 to {MOST_ROUNDS}.")
    check_processes(settings.processes, settings.training())


def run(images: Images, out: Path, settings: Settings, rounds: int | None) -> Summary:
    """With `rounds` of None, ask once and train nothing."""
    if rounds is not None:
        check_rounds(rounds, settings)
    listing, benchmark = list_images(images, out, settings.limit, settings.image_root), []
    if settings.benchmark and rounds:
        benchmark = read_pairs(settings.benchmark, out, root=settings.image_root)
    unseen = [view for pair in benchmark for view in pair.views]
    with open_run(
        listing, out, settings, RoleHosts(settings, bool(rounds)), benchmark, unseen
    ) as loop:
        if loop.reached > (rounds or 0):
            raise UserError(
                f"{out} holds an `evolve` run that has reached round {loop.reached}. Resume it "
                f"with `evolve --rounds {loop.reached}` or more, or choose another --out."
            )
        if rounds:
            loop.evolve(rounds)
        else:
            loop.ask()
        summary = finish(loop)
        failed_before = {v.digest for v in loop.unasked if loop.store.note(f"failed {v.digest}")}
    say_summary(summary, out)
    if not failed_before.issuperset(view.digest for view in loop.unasked):
        raise closed(out)
    last = summary.rounds[-1]
    if rounds and not (last.kept or is_exhausted(last, summary.rounds[0])):
        raise UserError(f"Stopped: round {len(summary.rounds)} kept no question to train on.")
    return summary


@contextmanager
def open_run(
    listing: Listing,
    out: Path,
    settings: Settings,
    roles: RoleHosts,
    benchmark: Sequence[Pair] = (),
    unseen: Sequence[View] = (),
) -> Iterator[Run]:
    """Nothing that resembles an image of `unseen` will be trained on."""
    split.check_split(listing, settings)
    prompts, examples = Prompts(settings.prompts), read_examples(settings)
    models = {"model": roles.base} | dict(zip(STAGES, roles.stages(), strict=True))
    models = {part: host for part, host in models.items() if part in ("model", *settings.roles)}
    work = {"the command": "ask or evolve", "the prompts' text": prompts.identity}
    work |= settings.model_dump(mode="json", exclude=_NOT_COMPARED)
    work |= {"the examples' text": fingerprint(examples), "the models' parts": ", ".join(models)}

    with session(out, OUTPUTS, work, models) as store, roles.caching(out):
        if roles.trains:
            chosen = {"gate": settings.gate, "the benchmark's rows": identity(benchmark)}
            chosen |= {"the weights to train": roles.local.identity, "collages": settings.collages}
            if not store.note("round 1"):  # No model yet, so a rate that diverged can be changed.
                store.set_note("training", None)
            hold_to(store, "training", settings.training().model_dump() | chosen)
        on = partial(Run, out, settings, prompts, examples, benchmark, roles, store)
        early: set[str] = set()
        with Scan(listing.paths, settings.seed, out, store, settings.limit) as scan:
            images = min(len(listing.images), settings.limit or len(listing.images))
            # Boxes are matched against all the images, so they allow no head start.
            if min(images, scan.unread) > SMALL and not (store.images() or settings.boxes):
                first = [found.view for found in scan.first(2 * LARGE_LOT)][: 2 * LARGE_LOT]
                early = on(split.Split(first, frozenset(), [])).head_start(images)
            used = split.gather(listing.root, scan, settings, store)
        loop = on(split.apart_from(used, unseen, store) if unseen else used)
        loop.asker.newly_asked |= early
        yield loop


def finish(loop: Run) -> Summary:
    """Write the summary and the report."""
    used, settings = loop.split, loop.settings
    left = loop.asker.failed | dict.fromkeys(loop.unasked, "the run takes no new questions")
    failed = [Skipped(path=str(view.path), reason=why) for view, why in left.items()]
    tested = stored_self_test(loop.store)
    unused = set(left).difference(*(results.views for results in loop.asker.rounds))
    summary = Summary(
        model=loop.base,
        settings=settings.model_dump(mode="json")
        | {"max_image_tokens": loop.roles.base.max_image_tokens},
        images_used=len(used.views) - len(unused),
        images_held_out=len(used.held_out),
        images_asked=len(loop.asker.newly_asked),
        skipped=used.skipped + failed,
        self_test=tested,
        rounds=loop.rounds,
        best=loop.best if loop.rounds[0].trained else None,
        notes=list(notes(loop.rounds, settings, used, loop.untaught_corrections())),
    )
    disk.write_json(loop.out / "summary.json", asdict(summary))
    write_report(loop.out, summary, loop.asker.rounds, loop.side_by_side())
    return summary

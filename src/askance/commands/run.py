"""`ask` and `evolve`."""

from dataclasses import asdict
from pathlib import Path

from askance import disk
from askance.commands.session import session
from askance.errors import UserError
from askance.images.find import find_images
from askance.pairs import identity, read_pairs
from askance.questions.prompts import Prompts
from askance.reports.run_report import write_report
from askance.reports.terminal import say_summary
from askance.results import Skipped, Summary
from askance.runs import pool
from askance.runs.context import read_examples, stored_self_test
from askance.runs.identity import hold_to
from askance.runs.rounds import Run
from askance.runs.summarise import notes
from askance.runs.team import STAGES, Team
from askance.seeds import fingerprint
from askance.settings import Settings, Training
from askance.training.job import check_processes

OUTPUTS = ("round-*", "model", "summary.json", "report.html", "report")
MOST_ROUNDS = 100
# These are held to elsewhere, by content or only once training starts, or may change freely.
_NOT_COMPARED = {"model", "max_image_tokens", "prompts", "examples", "benchmark", "limit"}
_NOT_COMPARED |= {"roles", "server", "api_key_env", "concurrency", "probe", "weights", "take_turns"}
_NOT_COMPARED |= {"ray", "workers", "processes"}
_NOT_COMPARED |= {"gate", "embedder"} | set(Training.model_fields) - {"seed"}


def run(images: Path, out: Path, settings: Settings, rounds: int | None) -> Summary:
    """With `rounds` of None, ask once and train nothing."""
    if rounds is not None and not 1 <= rounds <= MOST_ROUNDS:
        raise UserError(f"--rounds is {rounds}; it must be from 1 to {MOST_ROUNDS}.")
    paths = find_images(images)
    prompts, examples = Prompts(settings.prompts), read_examples(settings)
    benchmark = read_pairs(Path(settings.benchmark)) if settings.benchmark and rounds else []
    check_processes(settings.processes if rounds else 1, settings.training())
    team = Team(settings, trains=bool(rounds))
    models = {"model": team.base} | {stage: team.role(stage) for stage in STAGES}
    models = {part: host for part, host in models.items() if part in ("model", *settings.roles)}
    work = {"the command": "ask or evolve", "the prompts' text": prompts.identity}
    work |= settings.model_dump(mode="json", exclude=_NOT_COMPARED)
    work |= {"the examples' text": fingerprint(examples), "the models' parts": ", ".join(models)}

    with session(out, OUTPUTS, work, models) as store:
        reached = store.last_round() if store.note("round 1") else 0
        if reached > (rounds or 0):
            raise UserError(
                f"{out} holds an `evolve` run that has reached round {reached}. Resume it with "
                f"`evolve --rounds {reached}` or more, or choose another --out."
            )
        if rounds:
            chosen = {"gate": settings.gate, "the benchmark's rows": identity(benchmark)}
            chosen["the weights to train"] = team.local.identity
            if not reached:  # No model yet, so a rate that diverged can still be changed.
                store.set_note("training", None)
            hold_to(store, "training", settings.training().model_dump() | chosen)
        used = pool.gather(images, paths, settings, store)
        if benchmark:
            used = pool.apart_from(used, sorted({pair.view.path for pair in benchmark}), store)
        loop = Run(out, settings, prompts, examples, benchmark, team, store, used)
        if rounds:
            loop.evolve(rounds)
        else:
            loop.ask()
        failed = [Skipped(path=str(v.path), reason=why) for v, why in loop.asker.failed.items()]
        summary = Summary(
            model=loop.base,
            settings=settings.model_dump(mode="json")
            | {"max_image_tokens": team.base.max_image_tokens},
            images_used=len(used.views) - len(failed),
            images_held_out=len(used.held_out),
            images_asked=len(loop.asker.newly_asked),
            skipped=used.skipped + failed,
            self_test=stored_self_test(store),
            rounds=loop.rounds,
            best=loop.best if loop.rounds[0].trained else None,
            notes=list(notes(loop.rounds, settings, len(used.views))),
        )
        disk.write_json(out / "summary.json", asdict(summary))
        write_report(out, summary, loop.asker.rounds)
    say_summary(summary, images, out)
    if rounds and not summary.rounds[-1].kept:
        raise UserError(f"Stopped: round {len(summary.rounds)} kept no question to train on.")
    return summary

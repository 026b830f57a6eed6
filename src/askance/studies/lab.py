"""What the arms of all studies in one folder share: runs, trained models and every reply."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from askance.engines.embedded.sources import read_card
from askance.engines.hosts import Host
from askance.images.views import View
from askance.inputs.pairs import Pair
from askance.progress import say
from askance.runs.identity import hold_to
from askance.runs.raw import Examiner
from askance.runs.rounds import Run
from askance.seeds import fingerprint
from askance.settings import Settings
from askance.training.examples import Example
from askance.training.job import Job


@dataclass(frozen=True)
class Contender:
    name: str
    host: Host | None
    """None if there was nothing to train on."""
    pairs: int = 0


@dataclass
class Lab:
    out: Path
    examiner: Examiner
    rounds: int
    labelled: Sequence[Pair]
    unseen: Sequence[View]
    """The images of the evaluations."""
    variant: Callable[..., Settings]
    """The user's settings, with some changed."""
    open_run: Callable[[Path, Settings], AbstractContextManager[Run]]
    finish: Callable[[Run], object]
    stack: ExitStack
    _runs: dict[str, Run] = field(default_factory=dict)

    @property
    def base(self) -> Contender:
        return Contender("Base", self.examiner.roles.local)

    def run(self, rounds: int = 1, **changes: Any) -> Run:
        """The loop under the user's settings with these changes, for at least so many rounds."""
        settings = self.variant(**changes)
        name = "-".join(
            [settings.recipe]
            + [f"no-{stage}" for stage in ("rewrite", "filter") if not getattr(settings, stage)]
            + [str(settings.pairs)] * ("pairs" in changes)
        )
        if name not in self._runs:
            say(f"\nRun: {self.out / 'runs' / name}", "bold")
            loop = self.stack.enter_context(self.open_run(self.out / "runs" / name, settings))
            # Before any training: one arm must not learn what another is tested on.
            split = [(view.digest, view.digest in loop.split.held_out) for view in loop.split.views]
            hold_to(self.examiner.store, "split", {"the images' split": fingerprint(split)})
            loop.evolve(max(rounds, loop.reached))
            self.finish(loop)
            self._runs[name] = loop
        return self._runs[name]

    def after(self, name: str, loop: Run, number: int = 1) -> Contender:
        """The model of one of a run's rounds, whatever the gate said of it."""
        trained = loop.rounds[number - 1].trained if number <= len(loop.rounds) else None
        if not trained:
            return Contender(name, None)
        return Contender(name, loop.roles.local.tuned(loop.out / trained.model.name), trained.pairs)

    def train(
        self, name: str, examples: Sequence[Example], pairs: int, **changes: Any
    ) -> Contender:
        """From the base model. Equal work is done once, whichever arm or run asks for it."""
        if not examples:
            return Contender(name, None)
        roles, settings = self.examiner.roles, self.variant(**changes)
        job = Job(roles.local, None, examples, settings.training())
        done = (
            p for p in self.out.glob("runs/*/round-1/model") if read_card(p).get("work") == job.work
        )
        folder = next(done, self.out / "models" / job.work[:12])
        if not read_card(folder):
            say(f"\nTraining: {name}", "bold")
            with roles.training():
                job.run(folder, settings.processes)
        return Contender(name, roles.local.tuned(folder), pairs)

"""The loop: ask, train, gate, and ask again with the model that came out best."""

import shutil
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from askance import disk
from askance.engines.embedded.sources import read_card
from askance.engines.hosts import Host, Roles
from askance.pairs import Pair
from askance.questions.prompts import Prompts
from askance.questions.records import Context
from askance.results import Round, Trained, Weights
from askance.runs import gate
from askance.runs.asking import Asker, Brief
from askance.runs.context import calibrated
from askance.runs.files import write_round
from askance.runs.lessons import easy_pairs, kept_pairs, lessons
from askance.runs.pool import Pool
from askance.runs.store import Store
from askance.runs.summarise import summarise
from askance.runs.team import STAGES, Team
from askance.seeds import derive_seed
from askance.settings import Settings, Training
from askance.training.examples import Example
from askance.training.job import Job
from askance.workers.base import Workers

_TRAINED = TypeAdapter(Trained)


def _weights(host: Host) -> Weights:
    return Weights(name=host.name, identity=host.identity)


@dataclass
class Run:
    out: Path
    settings: Settings
    prompts: Prompts
    examples: tuple[str, ...]
    benchmark: list[Pair]
    team: Team
    store: Store
    pool: Pool

    def __post_init__(self) -> None:
        self.base = self.best = _weights(self.team.base)
        banked = self.settings.grounding == "stated" and self.settings.rewrite
        self.asker = Asker(self.store, len(self.pool.views), self.pool.held_out, banked)
        self.rounds: list[Round] = []

    def evolve(self, rounds: int) -> None:
        for _ in range(rounds):
            round = self.ask()
            if not round.kept:
                break
            trained = self._train(round.number)
            self.rounds[-1] = replace(round, trained=trained)
            if trained.verdict != "worse" or not self.settings.gate:
                self.best = trained.model
        if self.rounds[0].trained:
            self._publish()

    def ask(self) -> Round:
        """The next round's questions, proposed by the best model so far.

        The test set is frozen in round 1, so that every model sits the same one.
        """
        number = len(self.rounds) + 1
        hosts = Roles(*map(self.team.role, STAGES))
        evolved = self.best != self.base and "proposer" not in self.settings.roles
        by = replace(hosts.map(_weights), proposer=self.best) if evolved else hosts.map(_weights)

        def prepare() -> tuple[Workers, Brief]:
            proposer = self.team.proposer(self.out / self.best.name) if evolved else hosts.proposer
            workers = stack.enter_context(self.team.workers(replace(hosts, proposer=proposer)))
            brief: Brief = partial(
                Context, settings=self.settings, prompts=self.prompts, examples=self.examples
            )
            if self.settings.grounding == "measured":
                brief = calibrated(brief, workers, self.pool.side(held_out=False), self.store)
            return workers, brief

        wanted = self.pool.quotas(self.settings, with_held_out=number == 1)
        with ExitStack() as stack:
            results = self.asker.ask(by.proposer.identity, wanted, prepare)
        write_round(self.out, number, results)
        self.rounds.append(summarise(number, results, by, self.store.seconds(number)))
        return self.rounds[-1]

    def _folder(self, weights: Weights) -> Path | None:
        return None if weights == self.base else self.out / weights.name

    def _train(self, number: int) -> Trained:
        """A model that has proposed for a later round is final; the last takes in new images."""
        key = f"round {number}"
        earlier = [self.store.note(f"round {n}")["taught"] for n in range(1, number)]
        seen = {entry for taught in earlier for entry in taught}
        unseen = {
            entry: asked
            for n, results in enumerate(self.asker.rounds, 1)
            for asked in results
            if not asked.held_out and (entry := f"{n} {asked.view.digest}") not in seen
        }
        done = self.store.note(key)
        if done and (self.store.last_round() > number or set(unseen) <= set(done["taught"])):
            return _TRAINED.validate_python(done["trained"])

        taught, name, local = list(unseen.values()), f"round-{number}/model", self.team.local
        examples = lessons(
            taught, self.settings, self.prompts, derive_seed(self.settings.seed, number)
        )
        held_out = [asked for asked in self.asker.rounds[0] if asked.held_out]
        exams = {
            "agreement": kept_pairs(held_out) + easy_pairs(held_out),
            "benchmark": self.benchmark,
        }
        with self.team.training():
            self._fit(self.out / name, examples)
            # Both from their weights, even beside a server, so that they sit the same exam.
            start, after = self._folder(self.best), local.tuned(self.out / name)
            before = local.tuned(start) if start else local
            comparisons = gate.compare_models(
                before, after, exams, self.team, self.prompts, self.store
            )
        trained = Trained(
            model=Weights(name=name, identity=after.identity),
            trained_from=self.best,
            pairs=len(kept_pairs(taught)),
            verdict=gate.verdict(comparisons),
            comparisons=comparisons,
        )
        self.store.set_note(key, {"taught": list(unseen), "trained": asdict(trained)})
        return trained

    def _fit(self, folder: Path, examples: list[Example]) -> None:
        """Train beside `folder` and swap at the end, so that a kill leaves the earlier model."""
        job = Job(self.team.local, self._folder(self.best), examples, self.settings.training())
        if read_card(folder).get("work") != job.work:
            scratch = folder.with_name(f"training-{job.work[:12]}")
            if not read_card(scratch):
                job.run(scratch, self.settings.processes)
            with disk.replacing(folder) as target:
                scratch.rename(target)
        for stale in folder.parent.glob("training-*"):
            disk.remove(stale)

    def _publish(self) -> None:
        """Make `model/` the best model. M0 is written as an adapter that changes nothing."""
        target, source = self.out / "model", self._folder(self.best)
        if source is None:
            job = Job(self.team.local, None, [], Training(lora_rank=self.settings.lora_rank))
            if read_card(target).get("work") != job.work:
                with self.team.training(), disk.replacing(target) as scratch:
                    job.run(scratch)
        elif read_card(target) != read_card(source):
            with disk.replacing(target) as scratch:
                shutil.copytree(source, scratch)

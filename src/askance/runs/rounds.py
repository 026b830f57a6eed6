"""The loop: ask, train, gate, and ask again with the model that came out best."""

import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from askance import disk
from askance.engines.base import Engine
from askance.engines.embedded.local import Local
from askance.engines.embedded.sources import locate, read_card
from askance.pairs import Pair
from askance.questions.prompts import Prompts
from askance.questions.records import Context
from askance.results import Round, Trained, Weights
from askance.runs import gate
from askance.runs.asking import Asked, Asker
from askance.runs.context import calibrated
from askance.runs.files import write_round
from askance.runs.lessons import easy_pairs, kept_pairs, lessons
from askance.runs.pool import Pool
from askance.runs.store import Store
from askance.runs.summarise import summarise
from askance.seeds import derive_seed
from askance.settings import Settings, Training
from askance.training.examples import Example
from askance.training.loop import fit, model_card

_TRAINED = TypeAdapter(Trained)


@dataclass
class Run:
    out: Path
    settings: Settings
    prompts: Prompts
    examples: tuple[str, ...]
    benchmark: list[Pair]
    local: Local
    store: Store
    pool: Pool

    def __post_init__(self) -> None:
        self.base = Weights(name=self.local.source.name, identity=self.local.source.identity)
        self.best = self.base
        self.asker = Asker(self.store, len(self.pool.views), self.pool.held_out)
        self.results: list[list[Asked]] = []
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
        wanted = self.pool.quotas(self.settings, with_held_out=number == 1)
        results = self.asker.ask(number, self.best.identity, wanted, self._context)
        write_round(self.out, number, results)
        self.results.append(results)
        self.rounds.append(
            summarise(number, results, self.best, self.base, self.store.seconds(number))
        )
        return self.rounds[-1]

    def _context(self) -> Context:
        base = self._engine(self.base)
        proposer = base if self.best == self.base else self._engine(self.best)
        context = Context(base, proposer, self.settings, self.prompts, examples=self.examples)
        return calibrated(context, self.pool.side(held_out=False), self.store)

    def _folder(self, weights: Weights) -> Path | None:
        return None if weights == self.base else self.out / weights.name

    def _engine(self, weights: Weights) -> Engine:
        return self.local.engine(self._folder(weights))

    def _train(self, number: int) -> Trained:
        """A model that has proposed for a later round is final; the last takes in new images."""
        key = f"round {number}"
        earlier = [self.store.note(f"round {n}")["taught"] for n in range(1, number)]
        seen = {entry for taught in earlier for entry in taught}
        unseen = {
            entry: asked
            for n, results in enumerate(self.results, 1)
            for asked in results
            if not asked.held_out and (entry := f"{n} {asked.view.digest}") not in seen
        }
        done = self.store.note(key)
        if done and (self.store.last_round() > number or set(unseen) <= set(done["taught"])):
            return _TRAINED.validate_python(done["trained"])

        taught = list(unseen.values())
        name = f"round-{number}/model"
        self._fit(
            self.out / name,
            self.best,
            lessons(taught, self.settings, self.prompts, derive_seed(self.settings.seed, number)),
        )
        model = Weights(name=name, identity=locate(self.out / name, self.local.source).identity)
        held_out = [asked for asked in self.results[0] if asked.held_out]
        exams = {
            "agreement": kept_pairs(held_out) + easy_pairs(held_out),
            "benchmark": self.benchmark,
        }
        comparisons = gate.compare_models(
            self.best, model, exams, self._engine, self.prompts, self.store
        )
        trained = Trained(
            model=model,
            trained_from=self.best,
            pairs=len(kept_pairs(taught)),
            verdict=gate.verdict(comparisons),
            comparisons=comparisons,
        )
        self.store.set_note(key, {"taught": list(unseen), "trained": asdict(trained)})
        return trained

    def _fit(self, folder: Path, start: Weights, examples: list[Example]) -> None:
        """Train beside `folder` and swap at the end, so that a kill leaves the earlier model."""
        training = self.settings.training()
        card = model_card(start.name, start.identity, examples, training)
        if read_card(folder).get("work") != card["work"]:
            scratch = folder.with_name(f"training-{card['work'][:12]}")
            if not read_card(scratch):
                fit(self.local.model(self._folder(start)), examples, training, scratch, card)
            with disk.replacing(folder) as target:
                scratch.rename(target)
        for stale in folder.parent.glob("training-*"):
            disk.remove(stale)

    def _publish(self) -> None:
        """Make `model/` the best model. M0 is written as an adapter that changes nothing."""
        target, source = self.out / "model", self._folder(self.best)
        if source is None:
            training = Training(lora_rank=self.settings.lora_rank)
            card = model_card(self.base.name, self.base.identity, [], training)
            if read_card(target).get("work") != card["work"]:
                with disk.replacing(target) as scratch:
                    fit(self.local.model(), [], training, scratch, card)
        elif read_card(target) != read_card(source):
            with disk.replacing(target) as scratch:
                shutil.copytree(source, scratch)

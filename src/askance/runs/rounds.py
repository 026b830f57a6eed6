"""The loop: ask, train, gate, and ask again with the model that came out best."""

import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter

from askance import disk
from askance.engines.embedded.sources import read_card
from askance.engines.hosts import Host
from askance.errors import UserError
from askance.images.views import View
from askance.inputs.pairs import Pair
from askance.inputs.reviews import Reviews
from askance.progress import say
from askance.prompts import Prompts
from askance.recipes.recipe import recipe_of
from askance.recipes.records import Context
from askance.recipes.select import quotas
from askance.results import Round, Trained, Weights, overall
from askance.runs import gate
from askance.runs.asking import Asker, Brief, Results, waves
from askance.runs.calibration import calibrated
from askance.runs.drilling import Drilling
from askance.runs.files import stamp, write_drills, write_round
from askance.runs.identity import closed, takes_questions
from askance.runs.labels import labels_of
from askance.runs.raw import Examiner
from askance.runs.reviewed import reviewed, run_doubts
from askance.runs.roles import RoleHosts
from askance.runs.split import Split
from askance.runs.store import Store
from askance.runs.summarise import is_exhausted, summarise
from askance.settings import Settings, Training
from askance.training.curriculum import Lesson
from askance.training.drills import Doubts
from askance.training.examples import Example
from askance.training.job import Job
from askance.workers.base import Workers
from askance.written import files_at

_ROUND, _TRAINED = TypeAdapter(Round), TypeAdapter(Trained)
SHOWN_IMAGES, SHOWN_QUESTIONS = 6, 3
"""For the report, from each model."""


def _weights(host: Host) -> Weights:
    return Weights(name=host.name, identity=host.identity)


def _names(folder: Path) -> set[str]:
    return {file.name for file in files_at(folder.resolve())}


@dataclass
class Run:
    out: Path
    settings: Settings
    prompts: Prompts
    examples: tuple[str, ...]
    benchmark: Sequence[Pair]
    roles: RoleHosts
    store: Store
    split: Split

    def __post_init__(self) -> None:
        self.base = self.best = _weights(self.roles.base)
        self._recipe, views = recipe_of(self.settings), self.split.views
        self._banked = self._recipe.banks and self.settings.rewrite
        labels = labels_of(self.settings, views, self.store)
        self.asker = Asker(self.store, len(views), self.split.held_out, self._banked, labels)
        self.rounds: list[Round] = []
        self._tuned: dict[int, Host] = {}
        self.reached = self.store.last_round() if self.store.note("round 1") else 0
        """The round that earlier invocations of `evolve` got to."""
        self._open = takes_questions(self.store, self._recipe)
        self.unasked: set[View] = set()
        """The images that a run of another method has no findings for, and will get none."""
        shared = self.out, self.settings, self.prompts, self.roles, self.store, self.asker.rounds
        self._drilling = Drilling(*shared, composes=self._open and self._recipe.drills)

    def evolve(self, rounds: int) -> None:
        self._refuse_early(rounds)
        for _ in range(rounds):
            round = self.ask()
            exhausted = is_exhausted(round, self.rounds[0])
            if round.kept or (exhausted and round.drills):
                trained = self._train(round.number)
                self.rounds[-1] = replace(round, trained=trained)
                if trained.verdict != "worse" or not self.settings.gate:
                    self.best = trained.model
            if exhausted or not round.kept:
                break
        if self.rounds[0].trained:
            self._publish()

    def _refuse_early(self, rounds: int) -> None:
        """What would stop the loop later, after hours of work."""
        if not self._open and rounds > self.store.last_round():
            raise closed(self.out)
        for number in range(1, rounds + 1):
            if not self.store.note(f"round {number}"):
                disk.require_own(self.out / f"round-{number}/model")
        if not self.store.note(f"round {rounds}"):
            disk.require_own(self.out / "model")

    def ask(self) -> Round:
        """The next round's questions, proposed by the best model so far.

        The test set is frozen in round 1, so that every model sits the same one.
        """
        number = len(self.rounds) + 1
        test_skills = partial(self._drilling.test_skills, number, self._best_host)
        wanted = self.split.quotas(self.settings, with_held_out=number == 1)
        results = self._ask(wanted, skills=test_skills() if number > 1 else {})
        skills, collages = test_skills(), self._drilling.of_collages(number)
        by = replace(self.roles.stages().map(_weights), proposer=self._proposer)
        stored = self.store.note(f"files {number}") or {}
        if stored.get("stamp") != stamp(self.out, number, results, collages):
            write_round(self.out, number, results)
            figures = summarise(number, results, by, self.store.seconds(number))
            if self._recipe.drills:
                taught = (asked for asked in results if not asked.held_out)
                drills = (d for asked in taught for d in self._drilling.of_image(asked, number))
                # Where the photos have nothing new, only new collages are worth another training.
                is_last = number > 1 and collages and is_exhausted(figures, self.rounds[0])
                is_new = figures.kept or number == 1 or is_last
                sources = write_drills(self.out, number, chain(drills, collages) if is_new else ())
                figures = replace(figures, drills=sources, skills=skills)
            stored = {"stamp": stamp(self.out, number, results, collages), "round": asdict(figures)}
            self.store.set_note(f"files {number}", stored)
        names = {"proposed_by": by.proposer, "rewritten_by": by.rewriter}
        names |= {"answered_by": by.answerer, "checked_by": by.checker}  # A model may have moved.
        self.rounds.append(_ROUND.validate_python(stored["round"] | names))
        return self.rounds[-1]

    def head_start(self, images: int) -> set[str]:
        """Ask about this split, the first of so many `images`, while the others are being read.

        What is found for an image of the first wave depends on no other, so the run takes it up.
        """
        shares = quotas(images, self.settings.pairs, self.settings.per_image)
        wave = next(waves(len(self.split.views), self._banked))
        self._ask([(self.split.views[at], shares[at]) for at in wave if shares[at]], {}, images)
        return self.asker.newly_asked

    @property
    def _proposer(self) -> Weights:
        return (
            _weights(self.roles.role("proposer"))
            if "proposer" in self.settings.roles
            else self.best
        )

    def _best_host(self) -> Host:
        """Opened once in a round, since a server has to load it."""
        if (folder := self._folder(self.best)) and len(self.rounds) not in self._tuned:
            self._tuned = {len(self.rounds): self.roles.proposer(folder)}
        return self._tuned.get(len(self.rounds), self.roles.base)

    def _ask(
        self, wanted: Sequence[tuple[View, int]], skills: Mapping[str, float], among: int = 0
    ) -> Results:
        def prepare() -> tuple[Workers, Brief]:
            hosts = self.roles.stages()
            if self._proposer != _weights(hosts.proposer):
                hosts = replace(hosts, proposer=self._best_host())
            workers = stack.enter_context(self.roles.workers(hosts))
            brief: Brief = partial(
                Context,
                settings=self.settings,
                prompts=self.prompts,
                examples=self.examples,
                skills=skills,
            )
            if self._recipe.self_test:
                views = self.split.side(held_out=False)
                brief = calibrated(brief, workers, views, self.store, among=among)
            return workers, brief

        if not self._open:
            finished = self.store.finished(len(self.rounds) + 1, self._proposer.identity)
            self.unasked |= {view for view, _ in wanted if view.digest not in finished}
            wanted = [share for share in wanted if share[0].digest in finished]
        with ExitStack() as stack:
            return self.asker.ask(self._proposer.identity, wanted, prepare)

    def lesson(self, number: int, held_out: bool = False) -> Lesson:
        """Of a round's images on that side, with what `askance review` changed."""
        images = ((number, view) for view in self.asker.rounds[number - 1].side(held_out))
        collages = [] if held_out else self._drilling.of_collages(number)
        return self._lesson(images, collages, run_doubts(self._drilling, Reviews(self.out)))

    def _lesson(
        self,
        images: Iterable[tuple[int, View]],
        collages: Sequence[Pair],
        doubts: Doubts,
        easy: bool = False,
    ) -> Lesson:
        rounds = self.asker.rounds
        results = ((n, asked) for n, view in images if (asked := rounds[n - 1].get(view)))
        return reviewed(results, collages, self._drilling, Reviews(self.out), doubts, easy)

    def _exams(self, doubts: Doubts) -> dict[str, Sequence[Pair]]:
        """Easy rows too: those picked because M0 failed them would flatter any change."""
        held_out = ((1, view) for view in self.asker.rounds[0].side(held_out=True))
        return {
            "collages": self._lesson((), self._drilling.exam(), doubts).drills,
            "agreement": self._lesson(held_out, (), doubts, easy=True).questions(),
            "benchmark": self.benchmark,
        }

    def untaught_corrections(self) -> int:
        """Those made since round 1's model was trained, which later models went on from."""
        first = self.store.note("round 1")
        return max(0, Reviews(self.out).changes() - int(first["reviewed"])) if first else 0

    def side_by_side(self) -> dict[View, dict[str, list[str]]]:
        """Raw questions about a few images, from M0 and from each round's model."""
        notes = (self.store.note(f"round {r.number}") for r in self.rounds if r.trained)
        models = {name: asked for note in notes for name, asked in note["raw"].items()}
        shown = [v for v in self.split.views if any(v.digest in some for some in models.values())]
        return {v: {name: some.get(v.digest, []) for name, some in models.items()} for v in shown}

    def _folder(self, weights: Weights) -> Path | None:
        return None if weights == self.base else self.out / weights.name

    def _identity(self, folder: Path) -> str | None:
        """None unless the folder holds a whole model. Askance's own card is written last."""
        if not (read_card(folder) and any(folder.glob("*.safetensors"))):
            return None
        return self.roles.local.tuned(folder).identity

    def _finished(self, number: int, due: set[str]) -> Trained | None:
        """A model that has proposed for a later round is final; the last takes in new images."""
        if not (done := self.store.note(f"round {number}")):
            return None
        trained = _TRAINED.validate_python(done["trained"])
        folder, final = self.out / trained.model.name, self.store.last_round() > number
        if self._identity(folder) == trained.model.identity:
            return trained if final or due <= set(done["taught"]) else None
        if final:
            raise UserError(
                f"{folder} is gone or changed, and round {number + 1} went on from it. Put it "
                "back, or choose another --out. `askance train` makes a model from this run's rows."
            )
        say(f"{folder} is gone or changed, so it is trained again.", "yellow")
        return None

    def _train(self, number: int) -> Trained:
        key = f"round {number}"
        earlier = [self.store.note(f"round {n}")["taught"] for n in range(1, number)]
        seen = {entry for taught in earlier for entry in taught}
        unseen = {
            entry: (n, view)
            for n, results in enumerate(self.asker.rounds, 1)
            for view in results.side(held_out=False)
            if (entry := f"{n} {view.digest}") not in seen
        }
        every = (drill for n in range(number) for drill in self._drilling.of_collages(n + 1))
        collages = [drill for drill in every if drill.view.digest not in seen]
        due = [*unseen, *dict.fromkeys(drill.view.digest for drill in collages)]
        if trained := self._finished(number, set(due)):
            return trained

        reviews, local, name = Reviews(self.out), self.roles.local, f"round-{number}/model"
        doubts = run_doubts(self._drilling, reviews)
        lesson = self._lesson(unseen.values(), collages, doubts)
        examples = lesson.examples(self.settings.formats, self.prompts, self._recipe.drills)
        exams = self._exams(doubts)
        with self.roles.training():
            began = time.monotonic()
            self._fit(self.out / name, examples)
            fitted = time.monotonic()
            # All from their weights, even beside a server, so that they sit the same exam.
            start, after = self._folder(self.best), local.tuned(self.out / name)
            (comparisons, skills), (against_base, _) = (
                gate.compare_models(before, after, exams, self.roles, self.prompts, self.store)
                for before in (local.tuned(start) if start else local, local)
            )
            held_out = self.asker.rounds[0].side(held_out=True)
            shown = (held_out or [view for _, view in unseen.values()])[:SHOWN_IMAGES]
            raw = {f"M{n}": self._raw(host, shown) for n, host in ((0, local), (number, after))}
        trained = Trained(
            model=Weights(name=name, identity=after.identity),
            trained_from=self.best,
            pairs=len(lesson.rows),
            verdict=overall(comparisons),
            comparisons=comparisons,
            against_base=against_base,
            skills=skills,
            seconds={
                "training": round(fitted - began, 1),
                "gate": round(time.monotonic() - fitted, 1),
            },
        )
        self.store.set_note(
            key,
            {
                "taught": due,
                "trained": asdict(trained),
                "raw": raw,
                "reviewed": reviews.changes(),
            },
        )
        return trained

    def _raw(self, host: Host, views: Sequence[View]) -> dict[str, list[str]]:
        examiner = Examiner(self.settings, self.prompts, self.roles, self.store)
        asked = examiner.questions(host, views, SHOWN_QUESTIONS)
        return {view.digest: some for view, some in zip(views, asked, strict=True)}

    def _fit(self, folder: Path, examples: list[Example]) -> None:
        """Train beside `folder` and swap at the end, so that a kill leaves the earlier model."""
        job = Job(self.roles.local, self._folder(self.best), examples, self.settings.training())
        whole = disk.may_replace(folder) and self._identity(folder)
        if not whole or read_card(folder)["work"] != job.work:
            for model in (folder, self.out / "model"):
                disk.require_own(model)
            scratch = folder.with_name(f"training-{job.work[:12]}")
            if not read_card(scratch):
                job.run(scratch, self.settings.processes)
            with disk.replacing(folder) as target:
                scratch.rename(target)
        for stale in folder.parent.glob("training-" + "[0-9a-f]" * 12):
            disk.remove(stale)

    def _publish(self) -> None:
        """Make `model/` the best model. M0 is written as an adapter that changes nothing."""
        target, source = self.out / "model", self._folder(self.best)
        if source is None:
            job = Job(self.roles.local, None, [], Training(lora_rank=self.settings.lora_rank))
            if not self._identity(target) or read_card(target)["work"] != job.work:
                with self.roles.training(), disk.replacing(target) as scratch:
                    job.run(scratch)
        elif self._identity(target) != self.best.identity or not _names(source) <= _names(target):
            with disk.replacing(target) as scratch:
                shutil.copytree(source, scratch)

"""A run's drills, with the collages that they are about and the test that chooses their skills."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from statistics import fmean

from pydantic import TypeAdapter

from askance.engines.hosts import Host
from askance.evaluation.answers import Marked
from askance.images.views import View
from askance.inputs.pairs import Pair
from askance.prompts import Prompts
from askance.recipes.records import Asked
from askance.runs.asking import Results
from askance.runs.files import saved
from askance.runs.roles import RoleHosts
from askance.runs.scores import stored_scores
from askance.runs.store import Store
from askance.seeds import derive_seed, fingerprint
from askance.settings import Settings
from askance.training.collages import Collage, arrange
from askance.training.cutouts import cutouts_of
from askance.training.drills import collage_drills, drills_of
from askance.written import file_digest

PER_IMAGE, MOST = 2, 300
"""Collages in a round, unless the user says how many."""
TESTED, EXAMINED = 10, 24
"""The most collages in the test of skills, and in the gate."""
LEAST_ROWS = 8
"""With fewer in the test, nothing is known of a skill."""
MOST_CUTOUTS = 1000
_COLLAGES = TypeAdapter(list[Collage])


@dataclass
class Drilling:
    out: Path
    settings: Settings
    prompts: Prompts
    roles: RoleHosts
    store: Store
    rounds: Sequence[Results]
    """As they come."""
    composes: bool
    """Whether the run has collages, and tests skills on them."""
    _scores: dict[int, dict[str, float]] = field(default_factory=dict)

    def test_skills(self, number: int, proposer: Callable[[], Host]) -> dict[str, float]:
        """The share of each skill that a round's proposer gets right. It needs earlier facts, or
        in the first round its own. Once taken, it stands for the life of the run."""
        key, results = f"skills {number}", self.rounds[max(0, number - 2)]
        if (scores := self.store.note(key)) is None:
            scores, count = {}, min(TESTED, self._wanted(results))
            if pairs := self._about(f"test {number}", results, False, count):
                where = proposer(), self.roles, pairs, self.prompts, self.store, "testing skills"
                marks = defaultdict(list)
                for pair, mark in zip(pairs, stored_scores(*where), strict=True):
                    marks[pair.row["kind"]].append(isinstance(mark, Marked) and mark.correct)
                scores = {k: round(fmean(m), 3) for k, m in marks.items() if len(m) >= LEAST_ROWS}
                self.store.set_note(key, scores)
        self._scores[number] = scores
        return dict(scores)

    def of_image(self, asked: Asked, number: int) -> list[Pair]:
        scores = {} if asked.held_out else self._scores.get(number, {})
        return drills_of(asked, self.settings.seed, number, self.prompts, scores)

    def of_collages(self, number: int) -> list[Pair]:
        results = self.rounds[number - 1]
        scores = self._scores.get(number, {})
        return self._about(f"round {number}", results, False, self._wanted(results), scores)

    def exam(self) -> list[Pair]:
        """Of every skill, on collages of held-out images."""
        held_out = len(self.rounds[0].side(held_out=True))
        count = min(EXAMINED, PER_IMAGE * held_out, self._wanted(self.rounds[0]))
        return self._about("gate", self.rounds[0], True, count)

    def _wanted(self, results: Results) -> int:
        """Pages and charts get none: collages would teach nothing about them."""
        taught = (asked for asked in results if not asked.held_out)
        photos = sum(1 for _ in islice((a for a in taught if a.scene.measured.groups), MOST))
        if not (photos and self.composes):
            return 0
        own = self.settings.collages
        return min(MOST, PER_IMAGE * photos) if own is None else own

    def _about(
        self,
        name: str,
        results: Results,
        held_out: bool,
        count: int,
        scores: dict[str, float] | None = None,
    ) -> list[Pair]:
        """Collages are stored, so that images which join the run add to them and change none."""
        key, views = f"collages {name}", {view.digest: view for view in results.side(held_out)}
        stored = self.store.note(key) or []
        if len(stored) < count:
            found = map(cutouts_of, filter(None, map(results.get, views.values())))
            cutouts = list(islice(chain.from_iterable(found), MOST_CUTOUTS))
            seeds = (derive_seed(self.settings.seed, key, n) for n in range(len(stored), count))
            stored += _COLLAGES.dump_python([arrange(cutouts, seed) for seed in seeds], mode="json")
            self.store.set_note(key, stored)
        drills: list[Pair] = []
        for collage in _COLLAGES.validate_python(stored[:count]):
            if set(collage.sources.values()) <= views.keys():
                drills += self._drills(collage, views, scores or {})
        return drills

    def _drills(
        self, collage: Collage, views: dict[str, View], scores: dict[str, float]
    ) -> list[Pair]:
        def picture() -> View:
            name = f"collage-{fingerprint(repr(collage))}"
            path = self.out / saved(self.out, name, lambda: collage.pixels(views))
            return View(path.resolve(), file_digest(path))

        return collage_drills(collage, picture, scores)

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

    _first: dict[int, set[str]] = field(default_factory=dict)

    def test_skills(self, number: int, model: Callable[[], Host]) -> dict[str, float]:
        """The share of each skill that a round's best model gets right. It needs earlier facts, or
        in the first round its own. Once taken, it stands for the life of the run."""
        key, known = f"skills {number}", max(1, number - 1)
        if (scores := self.store.note(key)) is None:
            scores, count = {}, min(TESTED, self._wanted(known))
            if pairs := self._about(f"test {number}", known, False, count):
                where = model(), self.roles, pairs, self.prompts, self.store, "testing skills"
                marks = defaultdict(list)
                for pair, mark in zip(pairs, stored_scores(*where), strict=True):
                    marks[pair.row["kind"]].append(isinstance(mark, Marked) and mark.correct)
                scores = {k: round(fmean(m), 3) for k, m in marks.items() if len(m) >= LEAST_ROWS}
                self.store.set_note(key, scores)
        self._scores[number] = scores
        return dict(scores)

    def of_image(self, asked: Asked, number: int) -> list[Pair]:
        scores = {} if asked.held_out else self._scores.get(number, {})
        captioned = asked.view.digest in self._photos(number)  # So many as offset the collages.
        return drills_of(asked, self.settings.seed, number, self.prompts, scores, captioned)

    def of_collages(self, number: int) -> list[Pair]:
        scores = self._scores.get(number, {})
        return self._about(f"round {number}", number, False, self._wanted(number), scores)

    def exam(self) -> list[Pair]:
        """Of every skill, on collages of held-out images."""
        held_out = len(self.rounds[0].side(held_out=True))
        count = min(EXAMINED, PER_IMAGE * held_out, self._wanted(1))
        return self._about("gate", 1, True, count)

    def _photos(self, number: int) -> set[str]:
        """The first few that are taught. Collages would teach nothing about pages and charts."""
        if self.composes and number not in self._first:
            taught = (a for a in self.rounds[number - 1] if a.scene.measured.groups)
            photos = (asked.view.digest for asked in taught if not asked.held_out)
            self._first[number] = set(islice(photos, MOST))
        return self._first.get(number, set())

    def _wanted(self, number: int) -> int:
        photos, own = len(self._photos(number)), self.settings.collages
        return min(MOST, PER_IMAGE * photos) if own is None or not photos else own

    def _about(
        self,
        name: str,
        number: int,
        held_out: bool,
        count: int,
        scores: dict[str, float] | None = None,
    ) -> list[Pair]:
        """Collages are stored, so that images which join the run add to them and change none."""
        results = self.rounds[number - 1]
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

        return collage_drills(collage, picture, scores, self._scores.get(1))

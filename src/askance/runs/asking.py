"""One round's questions: the method over every image, in waves, with selection between them."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from pydantic import TypeAdapter

from askance.engines.concurrency import run_each
from askance.images.views import View
from askance.questions.bank import Bank
from askance.questions.pipeline import ask_about
from askance.questions.records import Candidate, Context, Findings, Scene, Task
from askance.questions.select import Selection
from askance.reports.progress import progress
from askance.runs.store import Store

_FINDINGS = TypeAdapter(Findings)
LARGEST_WAVE = 512


@dataclass(frozen=True)
class Asked:
    """An image's candidates in one round, after selection."""

    view: View
    held_out: bool
    scene: Scene
    candidates: list[Candidate]

    @property
    def kept(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.reason is None]


def waves(count: int) -> Iterator[range]:
    """Small at first, so that the bank soon has examples; then large enough to keep a GPU full.

    The sizes are the same on any hardware, since they decide what each image reads in the bank.
    """
    start = 0
    while start < count:
        size = min(max(8, start), LARGEST_WAVE)
        yield range(start, min(start + size, count))
        start += size


class Asker:
    """Carries from round to round what the whole run shares: the bank, the repeats, the scenes."""

    def __init__(self, store: Store, images: int, held_out: frozenset[str]) -> None:
        self._store = store
        self._held_out = held_out
        self._selection = Selection(images)
        self._bank = Bank()
        self._scenes: dict[str, Scene] = {}
        self.newly_asked: set[str] = set()

    def ask(
        self,
        number: int,
        proposer: str,
        quotas: Sequence[tuple[View, int]],
        prepare: Callable[[], Context],
    ) -> list[Asked]:
        """Ask about the images that the store lacks. `prepare` loads the models, if any does."""
        stored = partial(self._store.findings, number, proposer=proposer)
        done = sum(stored(view.digest) is not None for view, _ in quotas)
        context = cache(prepare)
        width = context().base.width if done < len(quotas) else 1
        results, saved_at = [], time.monotonic()

        async def work(item: tuple[View, int]) -> None:
            nonlocal saved_at
            view, quota = item
            objection = partial(self._selection.objection, view.digest)
            task = Task(view, number, quota, self._scenes.get(view.digest), self._bank, objection)
            findings = _FINDINGS.dump_json(await ask_about(task, context())).decode()
            seconds, saved_at = time.monotonic() - saved_at, time.monotonic()
            self._store.add_findings(number, view.digest, proposer, findings, seconds)
            self.newly_asked.add(view.digest)
            advance()

        with progress(f"round {number}", len(quotas), "images", done) as advance:
            for wave in waves(len(quotas)):
                items = [quotas[index] for index in wave]
                run_each(work, [item for item in items if not stored(item[0].digest)], width)
                for view, quota in items:
                    findings = _FINDINGS.validate_json(stored(view.digest) or "")
                    results.append(self._select(view, quota, findings))
        return results

    def _select(self, view: View, quota: int, findings: Findings) -> Asked:
        candidates = self._selection.admit(view.digest, findings.candidates, quota)
        asked = Asked(view, view.digest in self._held_out, findings.scene, candidates)
        self._scenes[view.digest] = findings.scene
        if not asked.held_out:  # Or test questions would shape the training questions.
            for candidate in asked.kept:
                self._bank.add(view.digest, findings.scene.facts, candidate.question)
        return asked

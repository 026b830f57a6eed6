"""One round's questions: the method over every image, in waves, with selection between them."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib.metadata import version
from typing import Any

from askance.engines.base import Engine
from askance.engines.hosts import Roles
from askance.english.words import normal
from askance.errors import UserError
from askance.images.views import View
from askance.progress import progress, say
from askance.recipes.bank import Bank
from askance.recipes.pipeline import ask_about
from askance.recipes.records import Asked, Context, Task
from askance.recipes.select import Selection
from askance.runs.failures import Streak
from askance.runs.findings import FINDINGS, read_findings
from askance.runs.labels import Labels
from askance.runs.store import Store
from askance.seeds import fingerprint
from askance.workers.base import Workers

LARGEST_WAVE = 4096
Brief = Callable[..., Context]
"""A context that still lacks its models, and so can be sent to wherever they are."""


class Results:
    """A round's images, in order. Each is read from the store when needed, so memory stays flat."""

    def __init__(self, store: Store, number: int, proposer: str, held_out: frozenset[str]) -> None:
        self._store, self._stored = store, partial(store.findings, number, proposer=proposer)
        self._held_out = held_out
        self.views: list[View] = []
        self.key = ""
        """Equal keys mean equal rows."""
        self._overruled: dict[str, dict[int, str]] = {}

    def __iter__(self) -> Iterator[Asked]:
        return filter(None, map(self.get, self.views))

    def __len__(self) -> int:
        return len(self.views)

    def get(self, view: View) -> Asked | None:
        if (stored := self._stored(view.digest)) is None:
            return None
        found, reasons = read_findings(stored, self._store), self._overruled.get(view.digest, {})
        candidates = [
            candidate.rejected(reasons[index]) if index in reasons else candidate
            for index, candidate in enumerate(found.candidates)
        ]
        return Asked(view, view.digest in self._held_out, found.scene, candidates, found.tokens)

    def side(self, held_out: bool) -> list[View]:
        return [view for view in self.views if (view.digest in self._held_out) == held_out]

    def add(self, view: View, overruled: dict[int, str]) -> None:
        self.views.append(view)
        if overruled:
            self._overruled[view.digest] = overruled


def waves(count: int, banked: bool) -> Iterator[range]:
    """An image sees the bank and the common questions as they stood before its wave.

    So the sizes are the same on any hardware. They are large, since each wave's end leaves the
    model idle, and start small only where a bank has to fill.
    """
    start = 0
    while start < count:
        size = min(max(8 if banked else LARGEST_WAVE // 4, start), LARGEST_WAVE)
        yield range(start, min(start + size, count))
        start += size


async def _ask(brief: Brief, models: Roles[Engine], task: Task) -> str:
    return FINDINGS.dump_json(await ask_about(task, brief(models))).decode()


class Asker:
    """Carries from round to round what the whole run shares: the bank, the repeats, the results."""

    def __init__(
        self, store: Store, images: int, held_out: frozenset[str], banked: bool, labels: Labels
    ) -> None:
        self._store = store
        self._labels = labels
        self._held_out = held_out
        self._banked = banked
        self._selection = Selection(images)
        self._bank = Bank()
        self._key = fingerprint(version("askance"), images)
        self.rounds: list[Results] = []
        self.newly_asked: set[str] = set()
        self.failed: dict[View, str] = {}
        """Not stored, so the next invocation tries them again."""

    def ask(
        self,
        proposer: str,
        quotas: Sequence[tuple[View, int]],
        prepare: Callable[[], tuple[Workers, Brief]],
    ) -> Results:
        """Ask about the images that the store lacks. `prepare` loads the models, if any does."""
        number, prepare = len(self.rounds) + 1, cache(prepare)
        results = Results(self._store, number, proposer, self._held_out)
        finished = self._store.finished(number, proposer)

        def is_open(view: View) -> bool:
            return view.digest not in finished and view not in self.failed

        if left := sum(is_open(view) for view, _ in quotas):
            prepare()
        saved_at, streak = time.monotonic(), Streak(self._store)

        def save(task: Task, findings: str) -> None:
            nonlocal saved_at
            seconds, saved_at = time.monotonic() - saved_at, time.monotonic()
            self._store.add_findings(number, task.view.digest, proposer, findings, seconds)
            finished.add(task.view.digest)
            self.newly_asked.add(task.view.digest)
            streak.succeeded()
            advance()

        def give_up(task: Task, reason: str) -> None:
            say(f"Skipped {task.view.path}: {reason}.", "yellow")
            self.failed[task.view] = reason
            streak.failed(task.view.digest, reason)
            advance()

        with progress(f"round {number}", len(quotas), "images", len(quotas) - left) as advance:
            for wave in waves(len(quotas), self._banked):
                shares = quotas[wave.start : wave.stop]
                if todo := [share for share in shares if is_open(share[0])]:
                    workers, brief = prepare()
                    brief = partial(brief, bank=self._bank, common=self._selection.common)
                    workers.each(
                        partial(_ask, brief), (self._task(*s) for s in todo), save, give_up
                    )
                self._select(results, proposer, [s for s in shares if s[0].digest in finished])
        if quotas and not results:
            raise UserError(f"No image could be asked about: {next(iter(self.failed.values()))}.")
        self.rounds.append(results)
        return results

    def _task(self, view: View, quota: int) -> Task:
        earlier = list(filter(None, (results.get(view) for results in self.rounds)))
        kept = tuple(candidate for asked in earlier for candidate in asked.kept)
        scene = earlier[-1].scene if earlier else None
        return Task(view, len(self.rounds) + 1, quota, scene, kept, self._labels(view))

    def _select(self, results: Results, proposer: str, shares: Sequence[tuple[View, int]]) -> None:
        """A wave's outcome is stored, so that resuming need not read its images' rows again."""
        listed = [(view.digest, quota, view.digest in self._held_out) for view, quota in shares]
        results.key = self._key = fingerprint(self._key, proposer, listed)
        name = f"wave {len(self.rounds) + 1} {len(results)}"
        stored = self._store.note(name) or {}
        known = stored["images"] if stored.get("key") == self._key else None
        outcomes = []
        for index, (view, quota) in enumerate(shares):
            outcome = known[index] if known else self._outcome(results, self._task(view, quota))
            overruled, kept, facts, examples = outcome
            results.add(view, {int(at): reason for at, reason in overruled.items()})
            self._selection.count(kept)
            for question in examples:
                self._bank.add(view.digest, tuple(facts), question)
            outcomes.append(outcome)
        if shares and not known:
            self._store.set_note(name, {"key": self._key, "images": outcomes})

    def _outcome(self, results: Results, task: Task) -> Any:
        asked = results.get(task.view)
        assert asked is not None
        taken = {normal(kept.question) for kept in task.earlier}
        overruled = self._selection.overrule(asked.candidates, taken, task.quota)
        kept = [
            c.question for n, c in enumerate(asked.candidates) if not (c.reason or n in overruled)
        ]
        # Held-out questions must not shape the training questions.
        banked = (asked.scene.facts, kept) if self._banked and not asked.held_out else ((), ())
        return overruled, list(map(normal, kept)), *banked

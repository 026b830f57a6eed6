"""Raw questions, and what is found out about them. Each piece is asked of a model once."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from askance.engines.base import Engine, Prompt
from askance.engines.hosts import Host, Roles
from askance.engines.replies import Unusable
from askance.errors import UserError
from askance.evaluation import exam
from askance.evaluation.judge import rate
from askance.evaluation.measures import measure
from askance.images.find import identify
from askance.images.unpack import unpack
from askance.images.views import View
from askance.prompts import Prompts
from askance.recipes.recipe import GROUNDED
from askance.recipes.records import Context
from askance.recipes.writing import plain_answer, write_question
from askance.results import Exam
from askance.runs.asking import Brief
from askance.runs.batch import RowWork, store_each, unstored
from askance.runs.calibration import calibrated
from askance.runs.roles import RoleHosts, recognise
from askance.runs.store import Store
from askance.seeds import derive_seed, fingerprint
from askance.settings import Settings
from askance.workers.base import Workers

SAMPLES = 5
RATING = "rating"
"""The one kind of work that may have gaps: a hosted judge can refuse an image for good."""
Row = tuple[View, Any]
Sets = Sequence[Sequence[str]]
"""The questions about each of some views."""


async def _sample(text: str, heat: float, models: Roles[Engine], rows: list[Row]) -> list[str]:
    asked = (write_question(models.proposer, Prompt(text, (v,)), heat, seed) for v, seed in rows)
    return await asyncio.gather(*asked)


async def _rate(prompts: Prompts, models: Roles[Engine], rows: list[Row]) -> list[Any]:
    ratings = await asyncio.gather(*(rate(models.checker, v, q, prompts) for v, q in rows))
    return [rating or {} for rating in ratings]


async def _measure(brief: Brief, models: Roles[Engine], rows: list[Row]) -> list[Any]:
    return await measure(rows[0][0], [question for _, question in rows], brief(models))


async def _answer(brief: Brief, models: Roles[Engine], rows: list[Row]) -> list[str]:
    async def answer(view: View, question: str) -> str:
        try:
            return await plain_answer(models.answerer, view, question, brief(models))
        except Unusable:
            return ""

    return await asyncio.gather(*(answer(*row) for row in rows))


@dataclass(frozen=True)
class Examiner:
    settings: Settings
    prompts: Prompts
    roles: RoleHosts
    store: Store

    def questions(self, host: Host, views: Sequence[View], each: int = SAMPLES) -> list[list[str]]:
        """The same prompt, decoding and seeds for every model, and nothing forced."""
        seed, how = self.settings.seed, (self.prompts.fill("ask"), self.settings.temperature)
        seeds = [[derive_seed(seed, view.digest, "raw", n) for n in range(each)] for view in views]
        return self._stored(host, "asking", partial(_sample, *how), how, views, seeds)

    def ratings(self, judge: Host, views: Sequence[View], sets: Sets) -> list[list[dict[str, int]]]:
        """Empty where the judge's reply was refused or could not be read."""
        rubric = self.prompts.fill("judge", question="")
        return self._stored(judge, RATING, partial(_rate, self.prompts), rubric, views, sets)

    def exam(self, judge: Host) -> Exam:
        path = unpack(exam.room(), self.store.path.parent)
        view = View(path, identify(path).digest)
        return exam.grade(self.ratings(judge, [view], [list(exam.QUESTIONS)])[0])

    def answers(self, host: Host, views: Sequence[View], sets: Sets) -> list[list[str]]:
        """Empty where there was no usable reply."""
        how = self.prompts.answering("")
        return self._stored(host, "answering", partial(_answer, self._brief), how, views, sets)

    def measures(self, checker: Host, views: Sequence[View], sets: Sets) -> list[list[Any]]:
        """At thresholds from a self-test of the checker on the first of these images."""
        recognise(checker, self.store)
        first = [view.digest for view in views[:64]]
        how = GROUNDED.method, self.prompts.identity, self.settings.seed, first
        key = f"self-test {fingerprint(checker.identity, checker.max_image_tokens, how)}"
        with self.roles.workers(Roles.solo(checker)) as workers:
            work = partial(_measure, calibrated(self._brief, workers, views, self.store, key=key))
            return self._fill(workers, checker, "checking", work, key, views, sets)

    @property
    def _brief(self) -> Brief:
        # The same whichever recipe trained the model, so that recipes can be compared.
        return partial(Context, settings=Settings(seed=self.settings.seed), prompts=self.prompts)

    def _stored(self, host: Host, label: str, work: RowWork[Row], *rest: Any) -> list[list[Any]]:
        recognise(host, self.store)
        with self.roles.workers(Roles.solo(host)) as workers:
            return self._fill(workers, host, label, work, *rest)

    def _fill(
        self,
        workers: Workers,
        host: Host,
        label: str,
        work: RowWork[Row],
        how: object,
        views: Sequence[View],
        values: Sequence[Sequence[object]],
    ) -> list[list[Any]]:
        """The result of `work` for each value of each view. `how` is whatever else decides it."""
        store, model = self.store, (label, host.identity, host.max_image_tokens, how)
        images = [
            [(fingerprint(model, view.digest, value), (view, value)) for value in some]
            for view, some in zip(views, values, strict=True)
        ]
        todo = unstored(images, store)
        failed = store_each(workers, work, todo, store, f"{host.name} {label}")
        for key, reason in failed.items() if label != RATING else ():
            view = next(rows[key][0] for rows in todo if key in rows)
            raise UserError(f"{host.name} gave no reply about {view.path}: {reason}.")
        return [[{} if key in failed else store.note(key) for key, _ in rows] for rows in images]

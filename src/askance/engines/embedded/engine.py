"""The embedded engine: gathers what all the images in flight are waiting for, and runs it."""

import asyncio
from collections import deque
from collections.abc import Sequence
from typing import cast

from askance.engines.base import Choice, Head, Maps, Prompt, Reply, Sampling, count_tokens
from askance.engines.embedded import hardware
from askance.engines.embedded.decoding import Choosing, Draft, Glance, Job, NotNumbers
from askance.engines.embedded.model import Model
from askance.engines.embedded.packed import PackedRunner
from askance.engines.embedded.plain import PlainRunner
from askance.errors import UserError

QUIET_TURNS = 16
"""Turns of the event loop without a new request before a pass: more than tasks are nested."""


class EmbeddedEngine:
    def __init__(self, model: Model, cache_tokens: int | None = None) -> None:
        self._chat, self._name = model.chat, model.source.name
        self.runner = PackedRunner(model, cache_tokens) if model.vision else PlainRunner(model)
        self.width = self.runner.width
        self._waiting: deque[Job] = deque()
        self._futures: dict[Job, asyncio.Future[None]] = {}
        self._pump: asyncio.Task[None] | None = None
        self._failure: Exception | None = None

    async def generate(self, prompt: Prompt, sampling: Sampling) -> Reply:
        return cast(Reply, await self._result(Draft(self._chat, prompt, sampling)))

    async def choose(self, prompt: Prompt, labels: Sequence[str]) -> Choice:
        return cast(Choice, await self._result(Choosing(self._chat, prompt, labels)))

    async def attend(self, prompt: Prompt, heads: Sequence[Head] | None) -> Maps:
        if not isinstance(self.runner, PackedRunner):
            return {}
        return cast(Maps, await self._result(Glance(self._chat, prompt, heads)))

    async def _result(self, job: Job) -> Reply | Choice | Maps | None:
        await self._submit(job)
        count_tokens(job.read, job.written, job.seconds)
        return job.result

    def _submit(self, job: Job) -> asyncio.Future[None]:
        if self._failure:  # A pass that broke off leaves prefixes in the tree that were never run.
            raise self._failure
        self._waiting.append(job)
        self._futures[job] = asyncio.get_running_loop().create_future()
        if self._pump is None or self._pump.done():
            self._pump = asyncio.create_task(self._run())
        return self._futures[job]

    async def _run(self) -> None:
        try:
            while self._futures:
                await self._let_callers_catch_up()
                for job in self.runner.step(self._waiting):
                    if not (future := self._futures.pop(job)).cancelled():
                        future.set_result(None)
        except Exception as error:
            self._failure = error
            # Not one image's fault alone: a pass and the attention cache are shared.
            if isinstance(error, NotNumbers):
                self._failure = UserError(
                    f"{self._name} gives NaN in place of probabilities, so its weights may be "
                    "damaged. Fetch or train it again. Finished work is safe."
                )
            elif hardware.is_out_of_memory(error):
                self._failure = UserError(
                    "The memory has no room for even one request. Free some of it, or choose "
                    "a smaller --model or --max-image-tokens. Finished work is safe."
                )
            for future in self._futures.values():
                if not future.cancelled():
                    future.set_exception(self._failure)

    async def _let_callers_catch_up(self) -> None:
        quiet = 0
        while quiet < QUIET_TURNS:
            before = len(self._waiting)
            await asyncio.sleep(0)
            quiet = quiet + 1 if len(self._waiting) == before else 0

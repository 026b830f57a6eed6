"""The server engine: each of the two verbs is one chat request."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace

from askance.engines.base import Choice, Prompt, Reply, Sampling
from askance.engines.server.abilities import Abilities, lacks_probabilities
from askance.engines.server.endpoint import RIVALS, Completion, Endpoint, Token
from askance.engines.server.pictures import Pictures
from askance.engines.server.rejected import NOT_NUMBERS, Rejected, Unsound


class ServerEngine:
    def __init__(
        self,
        endpoint: Endpoint,
        abilities: Abilities,
        pixels: int,
        recover: Callable[[], Awaitable[None]],
    ) -> None:
        """`recover` is awaited when the server has been away, before any reply is trusted."""
        self._endpoint = endpoint
        self._abilities = abilities
        self._recover = recover
        self._recovery: asyncio.Future[None] | None = None
        # More images than slots, since some are always being read from disk.
        self.width = endpoint.connection.concurrency * 5 // 4 + 1
        self._pictures = Pictures(pixels, 2 * self.width)

    async def generate(self, prompt: Prompt, sampling: Sampling) -> Reply:
        opening = prompt.opening
        if opening and not self._abilities.continues:
            prompt = Prompt(f"{prompt.text}\nStart your reply with: {opening}", prompt.views)
        done = await self._complete(prompt, sampling, 1 if sampling.scored else None)
        score = sum(token.log_probability for token in self._tokens(done)) if sampling.scored else 0
        # Servers do not say whether a stop string ended a reply, so it is looked for here.
        text = (prompt.opening + done.text).strip()
        start = max(len(prompt.opening), text.rfind("</think>"))
        if stops := [at for stop in sampling.stop if (at := text.find(stop, start)) >= 0]:
            return Reply(text[: min(stops)].strip(), "stop", score)
        return Reply(text, "length" if done.cut_off else "end", score)

    async def choose(self, prompt: Prompt, labels: Sequence[str]) -> Choice:
        if not self._abilities.continues:
            prompt = replace(prompt, opening="")
        # For some models, the space before a digit is a token of its own.
        done = await self._complete(prompt, Sampling(1 + labels[0].isdigit()), RIVALS)
        read = [token for token in self._tokens(done) if token.text.strip()] or self._tokens(done)
        if read and not any(token.rivals for token in read):
            raise Unsound("the server lists no likeliest tokens")
        return read_choice(read[0].rivals if read else {}, labels)

    def _tokens(self, done: Completion) -> Sequence[Token]:
        if done.tokens is None and (done.text or not self._abilities.probabilities):
            raise lacks_probabilities(self._endpoint)
        return done.tokens or ()

    async def _complete(self, prompt: Prompt, sampling: Sampling, rivals: int | None) -> Completion:
        found = [self._pictures.get(view) for view in prompt.views]
        urls = [await picture.url() for picture, _ in found]
        picture, rank = found[0] if found else (None, 0)
        request = prompt.text, urls, sampling, prompt.opening, rivals, rank
        if picture and picture.first_request is None:
            picture.first_request = asyncio.get_running_loop().create_future()
            try:
                return await self._trusted(lambda: self._endpoint.complete(*request))
            finally:
                picture.first_request.set_result(None)
        if picture and picture.first_request and not picture.first_request.done():
            await asyncio.shield(picture.first_request)
        return await self._trusted(lambda: self._endpoint.complete(*request))

    async def _trusted(self, send: Callable[[], Awaitable[Completion]]) -> Completion:
        connection = self._endpoint.connection
        try:
            done = await send()
        except Rejected as error:
            # How vLLM and SGLang say that they have no such adapter.
            if error.status != 404 and "never been loaded" not in error.message:
                raise
            connection.outages += 1  # A restart too quick to notice still forgets an adapter.
            await self._recovered()
            return await send()
        await self._recovered()
        return done

    async def _recovered(self) -> None:
        if self._recovery and not self._recovery.done():
            await asyncio.shield(self._recovery)
        elif self._endpoint.verified != self._endpoint.connection.outages:
            self._recovery = asyncio.ensure_future(self._recover())
            await asyncio.shield(self._recovery)
            self._endpoint.verified = self._endpoint.connection.outages


def read_choice(rivals: Mapping[str, float], labels: Sequence[str]) -> Choice:
    """A label that is not among the listed tokens gets the most that it could have had."""
    if not all(value < math.inf for value in rivals.values()):
        raise Unsound(NOT_NUMBERS)
    listed = {text: math.exp(min(0, value)) for text, value in rivals.items()}
    shares = dict.fromkeys(labels, 0.0)
    for text, share in listed.items():
        label = text.strip() if len(text.strip()) == 1 else text.strip().lower()
        if label in shares:
            shares[label] += share
    unlisted = [label for label, share in shares.items() if not share]
    if unlisted and len(unlisted) < len(labels):
        left_over = max(1e-9, 1 - sum(listed.values())) / len(unlisted)
        shares |= dict.fromkeys(unlisted, min(left_over, *filter(None, listed.values())))
    return Choice(shares)

"""One server's address: the key, the bound on requests, waiting together, and naming failures."""

import asyncio
import gc
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import openai

from askance.engines.server.rejected import ATTEMPTS, Rejected
from askance.engines.server.slots import Slots
from askance.errors import ServerDown, UserError
from askance.progress import say

PATIENCE = 1800.0
"""Seconds without any reply before giving up: enough to restart a server with a large model."""
REMINDER = 30.0
"""Seconds between the lines that say a server is being waited for."""
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 30.0
RARE_COLLECTION = 100_000
NO_REPLY = 0
_BUSY = {408, 409, 429, 503, 529}
_GONE = {NO_REPLY, 502, 504}


@dataclass
class _Line:
    """What belongs to one event loop."""

    client: openai.AsyncOpenAI
    slots: Slots
    remind: Callable[[], None]
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)

    def __post_init__(self) -> None:
        self._closer = self.loop.create_task(self._close_with_the_loop())

    async def _close_with_the_loop(self) -> None:
        # Thousands of requests wait at once, and the collector would spend a quarter of the time
        # going over them again and again.
        usual = gc.get_threshold()
        gc.set_threshold(RARE_COLLECTION)
        try:
            async with self.client:
                while True:
                    await asyncio.sleep(REMINDER / 10)
                    self.remind()
        finally:
            if usual[0] != RARE_COLLECTION:
                gc.set_threshold(*usual)


class Connection:
    def __init__(self, url: str, key_variable: str | None, concurrency: int) -> None:
        self.url = url.rstrip("/")
        self.concurrency = concurrency
        self.outages = 0
        """How often the server has gone away. It may have come back with other weights."""
        self._key_variable = key_variable
        self._line: _Line | None = None
        self._reached = False
        self._resume_at = 0.0
        self._failing_since: float | None = None
        self._waiting = 0
        self._heard_at = self._said_at = 0.0
        """Silence is counted from the last reply, or from the first request after a rest."""
        self._trouble: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        times = dict.fromkeys(("_resume_at", "_heard_at", "_said_at"), 0.0)
        return self.__dict__ | times | {"_line": None, "_reached": False, "_waiting": 0}

    def beside(self, path: str) -> str:
        """The address of a route that is served outside /v1."""
        return self.url.removesuffix("/v1") + path

    async def send(self, path: str, body: bytes | None = None, rank: int = 0) -> Any:
        """POST `body`, or GET without one. The reply's JSON, or None if it is none."""
        with self._awaited():
            return await self._send(path, body, rank)

    @contextmanager
    def _awaited(self) -> Iterator[None]:
        if not self._waiting:
            self._heard_at = time.monotonic()
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1

    def _remind(self) -> None:
        now = time.monotonic()
        if self._waiting and now - max(self._heard_at, self._said_at) >= REMINDER:
            self._said_at = now
            say(
                f"Waiting for {self.url} ({self._trouble or 'it has not replied'}): "
                f"{now - self._heard_at:.0f} s so far, of at most {PATIENCE / 60:.0f} minutes.",
                "yellow",
            )

    async def _send(self, path: str, body: bytes | None, rank: int) -> Any:
        line, strikes = self._open(), 0
        async with line.slots.one(rank):
            while True:
                await self._wait()
                try:
                    if body is None:
                        reply = await line.client.get(path, cast_to=bytes)
                    else:
                        reply = await line.client.post(path, cast_to=bytes, content=body)
                except (openai.APIConnectionError, openai.APIStatusError) as error:
                    status, cause = self._explain(error)
                    if status in _BUSY or status in _GONE:
                        self._pause(status, cause, error)
                    elif status != 500:
                        self._heard_at = time.monotonic()
                        raise Rejected(status, cause) from None
                    # A request that fails again and again on a living server is itself the cause.
                    if status == 500 or (status in _GONE and await self._is_up(line)):
                        if (strikes := strikes + 1) == ATTEMPTS:
                            raise Rejected(status, cause) from None
                        await asyncio.sleep(FIRST_PAUSE * 2 ** (strikes - 1))
                else:
                    self._reached, self._failing_since = True, None
                    self._heard_at, self._trouble = time.monotonic(), None
                    with suppress(ValueError):
                        return json.loads(reply)
                    return None

    async def _wait(self) -> None:
        while (wait := self._resume_at - time.monotonic()) > 0:
            await asyncio.sleep(wait)

    async def _is_up(self, line: _Line) -> bool:
        await self._wait()
        try:
            await line.client.get("/models", cast_to=bytes, options={"timeout": LONGEST_PAUSE})
        except (openai.APIConnectionError, openai.APIStatusError) as error:
            return getattr(error, "status_code", NO_REPLY) not in _BUSY | _GONE
        return True

    def _key(self) -> str:
        return os.environ.get(self._key_variable or "", "").strip()

    def _open(self) -> _Line:
        if self._line is None or self._line.loop is not asyncio.get_running_loop():
            if not (self._key().isascii() and self._key().isprintable()):
                raise UserError(f"{self._key_variable} holds characters that no key has.")
            limits = type(openai.DEFAULT_CONNECTION_LIMITS)(max_connections=self.concurrency)
            transport = openai.DefaultAioHttpClient(
                limits=limits,
                # Images go to the given address only. A proxy can read them unless they are in TLS.
                follow_redirects=False,
                trust_env=urlsplit(self.url).scheme == "https",
            )
            client = openai.AsyncOpenAI(
                base_url=self.url,
                api_key=self._key() or "none",
                default_headers=self._own_headers(),
                max_retries=0,
                timeout=openai.Timeout(PATIENCE, connect=10),
                http_client=transport,
            )
            self._line = _Line(client, Slots(self.concurrency), self._remind)
        return self._line

    def _own_headers(self) -> dict[str, Any]:
        """The client adds headers from the environment, which are meant for its usual server."""
        if self._key_variable == "OPENAI_API_KEY":
            return {}
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = ["OpenAI-Organization", "OpenAI-Project", *(n.split(":")[0].strip() for n in lines)]
        hidden = dict.fromkeys(filter(None, names), openai.Omit())
        return hidden | {"Authorization": f"Bearer {self._key() or 'none'}"}

    def _explain(self, error: openai.APIConnectionError | openai.APIStatusError) -> tuple[int, str]:
        """The status and the server's words. Raises where only the user can put it right."""
        if isinstance(error, openai.APIConnectionError):
            cause = str(error.__cause__ or "") or error.message
            if self._reached:
                return NO_REPLY, cause
            raise UserError(
                f"No server answers at {self.url} ({cause}). Start it, or check the address."
            ) from None
        self._reached, status = True, error.status_code
        if status == 401:
            variable = self._key_variable or "a variable, and name that as `api_key_env`"
            advice = f"Check the key in {variable}." if self._key() else f"Put a key in {variable}."
            # Not the server's words: some quote part of the key.
            raise UserError(f"{self.url} refused access ({status}). {advice}") from None
        if status == 402 or error.code == "insufficient_quota":
            raise UserError(f"{self.url} says that the account's quota is spent.") from None
        if 300 <= status < 400:
            raise UserError(
                f"{self.url} redirects elsewhere, and images go only to an address that you give. "
                "Give the final address."
            ) from None
        return status, self._message(error)

    def _message(self, error: openai.APIStatusError) -> str:
        body: Any = error.body[0] if isinstance(error.body, list) and error.body else error.body
        if isinstance(body, dict):
            body = body.get("error") or body.get("error_message") or body
        if isinstance(body, dict) and "message" in body:
            body = f"{body['message']} {body.get('param') or ''}"
        text, key = str(body), self._key()
        # Some quote the key with its middle masked.
        ends = (key[:6], key[-4:]) if len(key) > 8 else (key,) * bool(key)
        words = ("[key]" if any(end in word for end in ends) else word for word in text.split())
        return " ".join(words)[:400]

    def _pause(self, status: int, cause: str, error: Exception) -> None:
        """Hold back every request, for longer the longer the trouble has lasted."""
        now = time.monotonic()
        asked = (
            _retry_after(error.response.headers) if isinstance(error, openai.APIStatusError) else 0
        )
        self.outages += status in _GONE or status == 503
        self._trouble = cause
        if self._failing_since is None:
            self._failing_since = self._said_at = now
            say(f"Waiting for {self.url} ({cause}).", "yellow")
        lasted = now - self._failing_since
        if now - self._heard_at + asked > PATIENCE:
            raise ServerDown(
                f"{self.url} has not been able to answer ({cause}). Finished work is safe: when "
                "it is back, run the same command again."
            ) from None
        pause = asked or min(LONGEST_PAUSE, max(FIRST_PAUSE, lasted / 2))
        self._resume_at = max(self._resume_at, now + pause)


def _retry_after(headers: Any) -> float:
    """In seconds; 0 if the server names no time."""
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after", "")))
    with suppress(ValueError):
        date = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, date.timestamp() - time.time())
    return 0.0

"""A model behind a server, from first contact to an engine."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from askance.engines.base import Engine, Refused
from askance.engines.concurrency import run_one
from askance.engines.hosts import DEFAULT_IMAGE_TOKENS, TOKEN_PIXELS
from askance.engines.server import signature
from askance.engines.server.abilities import Abilities, lacks_probabilities, probe
from askance.engines.server.endpoint import Endpoint
from askance.engines.server.engine import ServerEngine
from askance.engines.server.rejected import Rejected, Unsound
from askance.engines.server.signature import Signature
from askance.errors import UserError
from askance.progress import say
from askance.seeds import fingerprint

if TYPE_CHECKING:
    from askance.engines.embedded.local import Local
    from askance.engines.server.connection import Connection

_FORBIDDEN = "Check --model, and what the key's account may use."


class Served:
    """A server that cannot be used is refused here, before anything is written."""

    def __init__(
        self,
        connection: "Connection",
        name: str | None,
        probing: bool,
        max_image_tokens: int | None,
        pixels: int | None = None,
    ) -> None:
        self.set_budget(max_image_tokens or DEFAULT_IMAGE_TOKENS, pixels)
        self.budget_from: Local | None = None
        """The weights whose default the budget is, until a run folder has had its say."""
        self.name = name if name and not probing else run_one(lambda: _listed(connection, name))
        self.endpoint = Endpoint(connection, self.name)
        self.sign_at(self.max_image_tokens)
        with _naming(self.endpoint):
            self.abilities = run_one(lambda: probe(self.endpoint)) if probing else Abilities()
        if not self.abilities.holds_to_schema:
            self.endpoint.refused.add("response_format")
        self.identity, self.signature = "", Signature()
        lacks = {
            "log-probabilities": self.abilities.probabilities,
            "forced openings": self.abilities.continues,
            "JSON schemas": self.abilities.holds_to_schema,
        }
        missing = ", ".join(ability for ability, has in lacks.items() if not has)
        say(f"Model: {self.endpoint}{f', without {missing}' if missing else ''}.")

    def set_budget(self, tokens: int, pixels: int | None = None) -> None:
        self.max_image_tokens, self.pixels = tokens, pixels or tokens * TOKEN_PIXELS

    def sign_at(self, tokens: int) -> None:
        """The weights will be known by what they say of a picture of this size."""
        self.signed_at = tokens
        with _naming(self.endpoint):
            self._takes = [run_one(lambda: signature.take(self.endpoint, tokens))]

    def need_probabilities(self) -> None:
        if not self.abilities.probabilities:
            raise lacks_probabilities(self.endpoint)

    def recognise(self, known: dict[str, Signature]) -> None:
        """Take the identity of the `known` weights that behave like these, or add a new one."""

        async def look_up() -> str:
            for identity, marks in known.items():
                if await signature.bears(self.endpoint, self.signed_at, self._takes, marks):
                    return identity
            marks = await signature.sign(self.endpoint, self.signed_at, self._takes[0])
            identity = f"served {fingerprint(self.name, marks)}"
            known[identity] = marks
            return identity

        with _naming(self.endpoint):
            self.identity = run_one(look_up)
        self.signature = known[self.identity]
        if not any(self.signature):
            say(f"{self.name} never repeats itself, so new weights will go unnoticed.", "yellow")

    def engine(self) -> Engine:
        return ServerEngine(self.endpoint, self.abilities, self.pixels, self.verify)

    async def verify(self) -> None:
        with _naming(self.endpoint):
            same = await signature.bears(self.endpoint, self.signed_at, [], self.signature)
        if not same:
            raise UserError(
                f"{self.endpoint} came back with other weights. Serve the earlier ones to resume."
            )

    @contextmanager
    def asleep(self) -> Iterator[None]:
        """vLLM moves its weights off the GPU and keeps its place."""
        self._switch("/sleep?level=1")
        try:
            yield
        finally:
            self._switch("/wake_up")

    def _switch(self, path: str) -> None:
        run_one(lambda: switch(self.endpoint.connection, path))


async def switch(connection: "Connection", path: str) -> None:
    try:
        await connection.send(connection.beside(path), b"{}")
    except Refused:
        raise UserError(
            f"{connection.url} cannot take turns. Start vLLM with --enable-sleep-mode and "
            "VLLM_SERVER_DEV_MODE=1, or leave out --take-turns."
        ) from None


class Adapter:
    """A round's model, loaded into the server of the model that it was trained from."""

    def __init__(self, base: Served, folder: Path, identity: str) -> None:
        self.name, self.identity = str(folder), identity
        self.max_image_tokens = base.max_image_tokens
        self._base, self._folder = base, folder.resolve()
        # Named by its content, so that no cache of the server's holds another adapter's work.
        self._served_as = f"askance-{identity[:16]}"
        self._endpoint = replace(base.endpoint, model=self._served_as)

    def engine(self) -> Engine:
        return ServerEngine(self._endpoint, self._base.abilities, self._base.pixels, self._restore)

    async def load(self) -> str | None:
        """Why the adapter cannot be used there, or None once it is seen to change the replies."""
        base = self._base
        await base.verify()
        try:
            self._endpoint.model = await self._send()
            if await signature.bears(self._endpoint, base.signed_at, [], base.signature):
                return "it loads, but the replies stay those of the base model"
        except Refused as error:
            return str(error)
        self._endpoint.verified = base.endpoint.connection.outages
        return None

    async def _send(self) -> str:
        """Load it by vLLM's route, or else by SGLang's. Return the model to ask for."""
        connection, route = self._endpoint.connection, "/load_lora_adapter"
        body = {"lora_name": self._served_as, "lora_path": str(self._folder)}
        try:
            await connection.send(route, json.dumps(body | {"load_inplace": True}).encode())
            return self._served_as
        except Rejected as error:
            if error.status != 404 or "lora" in error.message.lower():  # The route is there.
                raise
        try:
            await connection.send(connection.beside(route), json.dumps(body).encode())
        except Rejected as error:
            if "already loaded" not in error.message:
                raise
        return f"{self._base.name}:{self._served_as}"

    async def _restore(self) -> None:
        if why := await self.load():
            raise UserError(f"{self._folder} no longer works in {self._base.endpoint}: {why}.")


async def _listed(connection: "Connection", name: str | None) -> str:
    """llama.cpp answers under any name, so a mistyped one shows only against its list."""
    models: list[dict[str, Any]] = []
    try:
        models = [model for model in (await connection.send("/models"))["data"] if model["id"]]
    except (Refused, LookupError, TypeError) as error:  # Not every gateway has a list.
        if not name and _is_forbidden(error):
            raise UserError(f"{connection.url} lists no models: {error}. {_FORBIDDEN}") from None
    names = [str(model["id"]) for model in models]
    spellings = {*names, *(alias for model in models for alias in model.get("aliases") or ())}
    if name and (not names or spellings & {name, f"{name}:latest", f"models/{name}"}):
        return name
    bases = [model["id"] for model in models if not model.get("parent")]
    if not name and len(bases) == 1:
        return str(bases[0])
    problem = f"serves no model named {name!r}" if name else "needs a --model"
    raise UserError(f"{connection.url} {problem}. It lists: {', '.join(names[:20]) or 'none'}.")


@contextmanager
def _naming(endpoint: Endpoint) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        advice = (
            "Check the address and --model, and that the model takes images of --max-image-tokens."
        )
        if isinstance(error, Unsound):
            advice = "Put the server right, then run the same command again."
        elif _is_forbidden(error):
            advice = _FORBIDDEN
        raise UserError(f"{endpoint} cannot be used: {error}. {advice}") from None


def _is_forbidden(error: Exception) -> bool:
    return isinstance(error, Rejected) and error.status == 403

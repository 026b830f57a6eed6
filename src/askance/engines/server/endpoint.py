"""One served model: a prompt as a chat request in the server's dialect, and what comes back."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from askance.engines.base import Refused, Sampling, count_tokens
from askance.engines.server.rejected import ATTEMPTS, Rejected
from askance.errors import UserError

if TYPE_CHECKING:
    from askance.engines.server.connection import Connection

THINKING_ROOM = 2048
"""Added to the length limit of models that count their hidden reasoning against it."""
_IMAGE = "@@image@@"
_SPECIAL = re.compile(r"[<\[](?=[^\s<>\[\]]{1,40}>|/?(?:INST|IMG)\])|@(?=@image@@)")
_NEEDED = {"model", "messages", "max_completion_tokens"}
_TOGETHER = ({"logprobs", "top_logprobs"}, {"continue_final_message", "add_generation_prompt"})


@dataclass(frozen=True)
class Token:
    text: str
    log_probability: float
    rivals: Mapping[str, float]
    """The likeliest tokens in its place, with their log-probabilities."""


@dataclass(frozen=True)
class Completion:
    text: str
    """Without the opening."""
    cut_off: bool
    tokens: Sequence[Token] | None
    """None if no log-probabilities came."""


def as_text(text: str) -> str:
    """Break up whatever some model may read as a special token, such as `<image>`."""
    return _SPECIAL.sub(r"\g<0> ", text)


@dataclass
class Endpoint:
    connection: "Connection"
    model: str
    refused: set[str] = field(default_factory=set)
    """Fields that the server has turned down by name, and that are no longer sent."""
    verified: int = 0
    """The connection's count of outages when these weights were last seen to be there."""

    def __str__(self) -> str:
        return f"{self.model} at {self.connection.url}"

    async def complete(
        self,
        text: str,
        images: Sequence[bytes],
        sampling: Sampling,
        opening: str = "",
        rivals: int | None = None,
        rank: int = 0,
    ) -> Completion:
        """`rivals` asks for log-probabilities, with that many of the likeliest tokens."""
        aborts = 0
        while True:
            fields = self._fields(text, len(images), sampling, opening, rivals)
            sent = {key: value for key, value in fields.items() if key not in self.refused}
            if "max_tokens" not in sent:
                sent["max_completion_tokens"] = sampling.max_tokens + THINKING_ROOM
            # The pictures are spliced in, since escaping them anew is most of a request's cost.
            first, *others = json.dumps(sent).encode().split(_IMAGE.encode())
            body = b"".join(
                [first, *(x for pair in zip(images, others, strict=True) for x in pair)]
            )
            began = time.perf_counter()
            try:
                reply = await self.connection.send("/chat/completions", body, rank)
            except Rejected as error:
                self._do_without(error, sent)
                continue
            if done := self._read(reply, as_text(opening), time.perf_counter() - began):
                return done
            if (aborts := aborts + 1) == ATTEMPTS:
                raise Refused("the server broke off its reply, each time that it was asked")

    def _fields(
        self, text: str, images: int, sampling: Sampling, opening: str, rivals: int | None
    ) -> dict[str, Any]:
        """All of the sampling is stated, or the server would take it from the model's files."""
        if sampling.schema and "response_format" in self.refused:
            text += f"\nReply with JSON only, in this schema: {json.dumps(sampling.schema)}"
        parts = [{"type": "image_url", "image_url": {"url": _IMAGE}}] * images
        content = [*parts, {"type": "text", "text": as_text(text)}]
        fields: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": "user", "content": content}],
            "max_tokens": sampling.max_tokens,
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "top_k": sampling.top_k,
            "min_p": 0.0,
            "repetition_penalty": 1.0,
            "seed": sampling.seed,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        if opening:
            fields["messages"].append({"role": "assistant", "content": as_text(opening)})
            fields |= {"continue_final_message": True, "add_generation_prompt": False}
        if rivals is not None:
            fields |= {"logprobs": True, "top_logprobs": rivals}
        if sampling.schema:
            schema = {"name": sampling.schema.get("title", "reply"), "schema": sampling.schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        return fields

    def _do_without(self, error: Rejected, sent: Mapping[str, Any]) -> None:
        """Drop the fields that the error names. Raise it if it names none."""
        named = set(re.findall(r"\w+", error.message)) & set(sent) - _NEEDED
        if "max_completion_tokens" not in error.message:
            named.discard("max_tokens")  # Also named when a prompt is too long.
        if error.status not in (400, 422) or not named:
            raise error
        self.refused.update(named, *(group for group in _TOGETHER if group & named))

    def _read(self, reply: Any, opening: str, seconds: float) -> Completion | None:
        """None if the server broke it off, as vLLM does when it is stopped."""
        try:
            choice = reply["choices"][0]
            message, ended = choice["message"], choice.get("finish_reason")
            text = message.get("content") or ""
            tokens = [
                Token(token["token"], float(token["logprob"]), _rivals(token))
                for token in (choice.get("logprobs") or {}).get("content") or ()
            ]
            usage = reply.get("usage") or {}
            read, written = (usage.get(f"{part}_tokens") or 0 for part in ("prompt", "completion"))
            count_tokens(read, written, seconds)
            text = text.removeprefix(opening)  # llama.cpp sends the opening back.
        except (LookupError, TypeError, AttributeError):
            raise Refused("the server's reply is no chat completion") from None
        if not text and (
            hidden := [k for k in ("reasoning", "reasoning_content") if message.get(k)]
        ):
            raise UserError(
                f"{self} left `content` empty and wrote into `{hidden[0]}`. Switch its thinking "
                "off, or serve a model that answers at once."
            )
        if ended in ("abort", "error"):
            return None
        if ended == "content_filter":
            raise Refused("the server's content filter stopped the reply")
        return Completion(text, ended in ("length", "repetition"), tokens or None)


def _rivals(token: Mapping[str, Any]) -> dict[str, float]:
    # Two tokens may be spelled alike. The likelier comes first, and is the one kept.
    listed = reversed(token.get("top_logprobs") or ())
    return {rival["token"]: float(rival["logprob"]) for rival in listed}

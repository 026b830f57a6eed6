"""One served model: a prompt as a chat request in the server's dialect, and what comes back."""

import json
import math
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from askance.engines.base import Refused, Sampling, count_tokens
from askance.engines.server.pictures import square
from askance.engines.server.rejected import ATTEMPTS, NOT_NUMBERS, BrokenOff, Rejected, Unsound
from askance.errors import UserError

if TYPE_CHECKING:
    from askance.engines.server.connection import Connection

THINKING_ROOM = 2048
"""Added to the length limit of models that count their hidden reasoning against it."""
RIVALS = 20
"""The most that vLLM, Ollama and OpenAI will list."""
FEW_RIVALS = 5
"""The most that some hosted models will, as on Azure."""
NO_CHANCE = -9999.0
"""What vLLM and OpenAI send for the logarithm of zero, and vLLM at times for NaN."""
CONTROL = "Describe this image."
"""No working model has nothing to say to this."""
_IMAGE = "@@image@@"
_SPECIAL = re.compile(r"[<\[](?=[^\s<>\[\]]{1,40}>|/?(?:INST|IMG)\])|@(?=@image@@)")
_NEEDED = {"model", "messages", "max_completion_tokens"}
_SCORES = {"logprobs", "top_logprobs"}
_TOGETHER = (_SCORES, {"continue_final_message", "add_generation_prompt"})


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
    most_rivals: int = RIVALS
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
        """`rivals` asks for log-probabilities, with that many of the likeliest tokens.

        A working model may end a reply at once. That is believed if it does so three times, and in
        between has words for the same pictures.
        """
        request = text, images, sampling, opening, rivals, rank
        done = await self._request(*request)
        for _ in range(2):
            # A choice is read from a token or two, which may well be white space.
            if done.text.strip() or (done.tokens and sampling.max_tokens <= 2):
                break
            await self._control(images, rank)
            done = await self._request(*request)
        return done

    async def _control(self, images: Sequence[bytes], rank: int) -> None:
        done = await self._request(CONTROL, images or [square("red")], Sampling(12), "", None, rank)
        if not done.text.strip():
            hint = ", as it does for a model that thinks unseen before it answers" * done.cut_off
            raise Unsound(f"the server sends empty replies{hint}")

    async def _request(
        self,
        text: str,
        images: Sequence[bytes],
        sampling: Sampling,
        opening: str,
        rivals: int | None,
        rank: int,
    ) -> Completion:
        faults = 0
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
            try:
                return self._read(reply, as_text(opening), time.perf_counter() - began)
            except (Unsound, BrokenOff):
                if (faults := faults + 1) == ATTEMPTS:
                    raise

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
            "reasoning_effort": "none",  # The only switch that Ollama and Gemini read.
        }
        if opening:
            fields["messages"].append({"role": "assistant", "content": as_text(opening)})
            fields |= {"continue_final_message": True, "add_generation_prompt": False}
        if rivals is not None:
            fields |= {"logprobs": True, "top_logprobs": min(rivals, self.most_rivals)}
        if sampling.schema:
            schema = {"name": sampling.schema.get("title", "reply"), "schema": sampling.schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        return fields

    def _do_without(self, error: Rejected, sent: Mapping[str, Any]) -> None:
        """Ask for less of what the error names. Raise it if it names nothing."""
        words = set(re.findall(r"\w+", error.message.lower()))
        if re.search(r"(?i)\b(reasoning|thinking|think value)\b", error.message):  # Ollama, Gemini
            words.add("reasoning_effort")
        named = words & set(sent) - _NEEDED
        if "max_completion_tokens" not in error.message:
            named.discard("max_tokens")  # Also named when a prompt is too long.
        if error.status not in (400, 403, 422) or not named:
            raise error
        if named <= _SCORES and sent.get("top_logprobs", 0) > FEW_RIVALS:
            self.most_rivals = FEW_RIVALS
        else:
            self.refused.update(named, *(group for group in _TOGETHER if group & named))

    def _read(self, reply: Any, opening: str, seconds: float) -> Completion:
        try:
            choice = reply["choices"][0]
            message, ended = choice["message"], choice.get("finish_reason")
            text = message.get("content") or ""
            tokens = list(map(_token, (choice.get("logprobs") or {}).get("content") or ()))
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
        if ended in ("abort", "error"):  # As vLLM does when it is stopped.
            raise BrokenOff("the server broke off its reply, each time that it was asked")
        if ended == "content_filter":
            raise Refused("the server's content filter stopped the reply")
        return Completion(text, ended in ("length", "repetition"), tokens or None)


def _token(sent: Mapping[str, Any]) -> Token:
    """A rival may have no chance, but some token has one, and none has NaN or null."""
    listed = sent.get("top_logprobs") or ()
    own, *values = (_number(token["logprob"]) for token in (sent, *listed))
    possible = any(value > NO_CHANCE for value in values or [own])
    if not (possible and math.isfinite(own) and all(value < math.inf for value in values)):
        raise Unsound(NOT_NUMBERS)
    # Two tokens may be spelled alike. The likelier comes first, and is the one kept.
    pairs = reversed(list(zip(listed, values, strict=True)))
    return Token(sent["token"], own, {rival["token"]: max(v, NO_CHANCE) for rival, v in pairs})


def _number(value: object) -> float:
    return float(value) if isinstance(value, int | float) else math.nan

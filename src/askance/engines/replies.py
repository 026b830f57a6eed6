"""From what a model wrote to what it meant."""

import json
import re
from collections.abc import Awaitable
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, ValidationError

from askance.engines.base import Engine, Prompt, Reply, Sampling
from askance.scoring.markup import final_text
from askance.seeds import derive_seed


class Unusable(Exception):
    """A reply that the candidate cannot go on from."""

    def __init__(self, reason: str, text: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.text = text


class Form(BaseModel):
    """A structured reply. Its JSON schema constrains the decoding."""

    model_config = ConfigDict(extra="forbid", frozen=True)


async def or_else[T](work: Awaitable[T], instead: T) -> T:
    """For one reading among many, whose loss must not cost the others."""
    try:
        return await work
    except Unusable:
        return instead


def plain_line(text: str) -> str:
    """The first line of a reply that says something, without Markdown or a leading label."""
    for line in final_text(text).splitlines():
        line = re.sub(r"\*\*|__|`|(?<!\w)\*(?=\w)|(?<=\w)\*(?!\w)", "", line)
        line = re.sub(r"^\s*(?:[#>*•-]+\s+|\d+[.)]\s+(?=\S))", "", line)
        line = re.sub(r"(?i)^\s*(?:(?:short |final )?answer|question|q)\s*:", "", line)
        line = " ".join("".join(c if c.isprintable() else " " for c in line).split())
        if line and not line.endswith(":"):
            return re.sub(r'^["“]([^"“”]*)["”]$', r"\1", line)
    return ""


def short_answer(reply: Reply) -> str:
    if reply.ended == "length" and "\n" not in reply.text:
        raise Unusable("reply cut off", reply.text)
    if not (answer := plain_line(reply.text).removesuffix(".").strip()):
        raise Unusable("empty reply", reply.text)
    return answer


def parse[F: Form](form: type[F], text: str) -> F | None:
    """The JSON object in a reply, even in a code fence or after a sentence."""
    text = final_text(text)
    try:
        return form.model_validate(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    except (ValueError, ValidationError):
        return None


async def fill_in[F: Form](engine: Engine, form: type[F], prompt: Prompt, sampling: Sampling) -> F:
    """Ask for a form, and once more with twice the room if the reply is cut off or invalid."""
    sampling = replace(sampling, schema=form.model_json_schema())
    for _ in range(2):
        reply = await engine.generate(prompt, sampling)
        if reply.ended != "length" and (filled := parse(form, reply.text)):
            return filled
        seed = derive_seed(sampling.seed)
        sampling = replace(sampling, max_tokens=2 * sampling.max_tokens, seed=seed)
    raise Unusable("reply cut off" if reply.ended == "length" else "invalid JSON", reply.text)

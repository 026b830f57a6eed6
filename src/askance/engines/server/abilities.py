"""What a server can do, learned from its replies. A status of 200 proves nothing: servers pass over
the fields that they do not know."""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import dataclass

from PIL import Image

from askance.engines.base import Refused, Sampling
from askance.engines.server.endpoint import Endpoint
from askance.engines.server.pictures import data_url
from askance.errors import UserError

RIVALS = 20
"""The most that vLLM, Ollama and OpenAI will list."""
_COLOURS = {"red": "#f00", "green": "#0b0", "blue": "#00f"}
_SCHEMA = {
    "type": "object",
    "properties": {"tally": {"type": "string", "enum": ["ochre"]}},
    "required": ["tally"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Abilities:
    """The defaults are what --no-probe assumes."""

    probabilities: bool = True
    continues: bool = True
    """Whether it goes on from a forced opening."""
    holds_to_schema: bool = True


def lacks_probabilities(endpoint: Endpoint) -> UserError:
    return UserError(
        f"{endpoint} gives no log-probabilities, and the grounded recipe's checks cannot run "
        "without them. Use --recipe paper, or name another model under [roles.checker]."
    )


async def probe(endpoint: Endpoint) -> Abilities:
    probabilities = await _sees_and_scores(endpoint)
    continues, holds = await asyncio.gather(_continues(endpoint), _holds_to_schema(endpoint))
    return Abilities(probabilities, continues, holds)


async def _sees_and_scores(endpoint: Endpoint) -> bool:
    """Refuse a server that does not see. Return whether it gives log-probabilities."""
    question = "What color is this image?\nAnswer with a single word."
    squares = (data_url(Image.new("RGB", (224, 224), c), 224**2) for c in _COLOURS.values())
    replies = await asyncio.gather(
        *(endpoint.complete(question, [url], Sampling(24), rivals=RIVALS) for url in squares)
    )
    for colour, reply in zip(_COLOURS, replies, strict=True):
        said = reply.text.rpartition("</think>")[2]
        if "<think>" in said:
            raise UserError(f"{endpoint} thinks before it answers. Switch its thinking off.")
        if colour not in said.lower():
            raise UserError(
                f"{endpoint} does not see the images: shown a {colour} one, it said {said[:60]!r}. "
                "Serve a vision model (for llama.cpp, with its --mmproj)."
            )
    firsts = [reply.tokens[0].rivals for reply in replies if reply.tokens]
    # Real ones differ from token to token, and from image to image.
    varied = all(len(set(rivals.values())) > 1 for rivals in firsts)
    return len(firsts) == len(replies) and varied and firsts[0] != firsts[1]


async def _continues(endpoint: Endpoint) -> bool:
    """A new turn never starts with a comma."""
    with suppress(Refused):
        reply = await endpoint.complete("Count up to 30.", [], Sampling(6), "21, 22, 23, 24, 25")
        return bool(re.match(r"\s*,\s*26", reply.text))
    return False


async def _holds_to_schema(endpoint: Endpoint) -> bool:
    """Nothing but the schema says what to write."""
    with suppress(Refused, ValueError):
        reply = await endpoint.complete("Reply in JSON.", [], Sampling(32, schema=_SCHEMA))
        return bool(json.loads(reply.text) == {"tally": "ochre"})
    return False

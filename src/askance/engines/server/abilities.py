"""What a server can do, learned from its replies. A status of 200 proves nothing: servers pass over
the fields that they do not know."""

import asyncio
import json
import re
from dataclasses import dataclass

from askance.engines.base import Refused, Sampling
from askance.engines.server.endpoint import RIVALS, THINKING_ROOM, Completion, Endpoint
from askance.engines.server.pictures import square
from askance.engines.server.rejected import Unsound
from askance.errors import UserError

_QUESTION = "What color is this image?\nAnswer with a single word."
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
    replies = await asyncio.gather(*(_name(endpoint, colour) for colour in _COLOURS))
    firsts = [reply.tokens[0].rivals for reply in replies if reply.tokens]
    # Real ones differ from token to token, and from image to image.
    varied = all(len(set(rivals.values())) > 1 for rivals in firsts)
    return len(firsts) == len(replies) and varied and firsts[0] != firsts[1]


async def _name(endpoint: Endpoint, colour: str) -> Completion:
    shown = [square(_COLOURS[colour])]
    reply = await endpoint.complete(_QUESTION, shown, Sampling(24), rivals=RIVALS)
    said = reply.text.rpartition("</think>")[2]
    thinks, named = "<think>" in said, colour in said.lower()
    if reply.cut_off and not thinks:  # Reasoning need not open with a tag, or have any.
        whole = await endpoint.complete(_QUESTION, shown, Sampling(THINKING_ROOM // 2))
        late = not named and (whole.cut_off or colour in whole.text.lower())
        thinks = late or ("</think>" in whole.text and "</think>" not in reply.text)
    if thinks:
        raise UserError(
            f"{endpoint} thinks before it answers, though asked not to. Switch its thinking off "
            "in the server, or serve a model that answers at once."
        )
    if not named:
        raise UserError(
            f"{endpoint} does not see the images: shown a {colour} one, it said {said[:60]!r}. "
            "Serve a vision model (for llama.cpp, with its --mmproj)."
        )
    return reply


async def _continues(endpoint: Endpoint) -> bool:
    """A new turn never starts with a comma."""
    said = await _try(endpoint, "Count up to 30.", Sampling(6), "21, 22, 23, 24, 25")
    return bool(re.match(r"\s*,\s*26", said))


async def _holds_to_schema(endpoint: Endpoint) -> bool:
    """Nothing but the schema says what to write."""
    said = await _try(endpoint, "Reply in JSON.", Sampling(32, schema=_SCHEMA))
    try:
        return bool(json.loads(said) == {"tally": "ochre"})
    except ValueError:
        return False


async def _try(endpoint: Endpoint, text: str, sampling: Sampling, opening: str = "") -> str:
    """Empty if the server turns it down. One that is out of order shows nothing of what it can."""
    try:
        return (await endpoint.complete(text, [], sampling, opening)).text
    except Unsound:
        raise
    except Refused:
        return ""

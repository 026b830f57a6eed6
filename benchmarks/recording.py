"""Record the requests of a real first round: recording.py PHOTOS. `replay.py` plays them back.

A line of the recording is one image's requests. Each has its `text`, its `opening`, its `view`, the
`labels` of a choice or the number of `tokens` written, and the request that it came `after`.
"""

import json
import sys
import tempfile
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import askance
from askance import disk
from askance.engines.cache import Cached
from askance.engines.embedded.decoding import Choosing, Draft
from askance.engines.embedded.engine import EmbeddedEngine
from askance.runs import asking

FILE = Path(__file__).with_name("recording.jsonl")
IMAGES = 16
Request = dict[str, Any]


def load() -> list[dict[str, Any]]:
    return [json.loads(line) for line in FILE.read_text().splitlines()]


def main() -> None:
    images: list[dict[str, Any]] = []
    current: ContextVar[dict[str, Any] | None] = ContextVar("image", default=None)
    ask_about, result = asking.ask_about, EmbeddedEngine._result

    async def about(task: Any, context: Any) -> Any:
        images.append(image := {"requests": [], "latest": None})
        current.set(image)
        findings = await ask_about(task, context)
        del image["latest"]
        image["kept"] = sum(candidate.reason is None for candidate in findings.candidates)
        return findings

    async def noted(engine: EmbeddedEngine, job: Any) -> Any:
        if (image := current.get()) is None:  # The self-test.
            return await result(engine, job)
        prompt, number = job.prompt, len(image["requests"])
        request = {"after": image["latest"], "text": prompt.text, "opening": prompt.opening}
        request["view"] = next(([v.box, v.mirrored, v.covered] for v in prompt.views), None)
        image["requests"].append(request)
        reply = await result(engine, job)
        if isinstance(job, Choosing):
            request["labels"] = job.labels
        elif isinstance(job, Draft):  # A reading of attention is replayed as one token.
            request["tokens"] = job.written + (reply.ended == "end")
        image["latest"] = number
        return reply

    asking.ask_about, EmbeddedEngine._result = about, noted
    # Or the self-test's images would lack the requests that it has already made.
    Cached.engine = lambda self: self.host.engine()
    with tempfile.TemporaryDirectory() as out:
        askance.ask(sys.argv[1], out, limit=IMAGES)
    disk.write_rows(FILE, images)


if __name__ == "__main__":
    main()

"""A mock model server with a fixed latency and a fixed number of slots. `server.py` starts it."""

import asyncio
import json
import math
import socket
import sys
import time
import zlib
from random import Random
from typing import Any

from aiohttp import web

THINGS = ("dog", "lamp", "chair", "kite", "boat")
FORM = {"topic": "things", "subtopic": "colour"}


def reply(body: dict[str, Any], random: Random) -> dict[str, float]:
    """Plausible enough for the recipe to go through all its stages: texts, with probabilities."""
    text, thing = body["messages"][0]["content"][-1]["text"], random.choice(THINGS)
    if "response_format" in body:
        question = f"What is beside {thing} {random.randrange(10**9)}?"
        return {json.dumps(FORM | {"question": question}): 0.9}
    if text.startswith("List"):
        return {" " + "\n- ".join(THINGS): 0.9}
    if text.startswith(("Ask", "Make")):
        return {f" {thing} shining?" if body["messages"][1:] else f"Is the {thing} shining?": 0.9}
    if "yes or no" in text:
        absent = not any(word in text for word in (*THINGS, "photograph")) or " the " in text[17:28]
        yes = 1 / (1 + math.exp(random.gauss(7 if absent else -5, 3)))
        return {"Yes": yes, "No": 1 - yes}
    if "number" in text:
        return dict(zip(random.sample("1112", 2), (0.1, 0.9), strict=True))
    return {"left": 0.6, "right": 0.4} if "left" in text else {"Red": 0.9}


def main() -> None:
    latency, slots = float(sys.argv[1]), asyncio.Semaphore(int(sys.argv[2]))
    tally = {"requests": 0, "first": 0.0, "last": 0.0}

    async def chat(request: web.Request) -> web.Response:
        raw = await request.read()
        shares = reply(json.loads(raw), Random(zlib.crc32(raw)))
        tally["first"] = tally["first"] or time.monotonic()
        async with slots:
            await asyncio.sleep(latency)
        tally["requests"], tally["last"] = tally["requests"] + 1, time.monotonic()
        top = [{"token": t, "logprob": math.log(p + 1e-12)} for t, p in shares.items()]
        top.sort(key=lambda token: -token["logprob"])
        choice = {"message": {"content": top[0]["token"]}, "finish_reason": "stop"}
        logprobs = {"content": [top[0] | {"top_logprobs": top}]}
        return web.json_response({"choices": [choice | {"logprobs": logprobs}]})

    async def report(_: web.Request) -> web.Response:
        return web.json_response(tally)

    app = web.Application(client_max_size=2**25)
    app.add_routes([web.post("/v1/chat/completions", chat), web.get("/tally", report)])
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    web.run_app(app, sock=listener, access_log=None, print=None, backlog=1024)


if __name__ == "__main__":
    main()

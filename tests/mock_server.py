"""An OpenAI-compatible server on loopback, with the scripted engine behind it.

It has only the pixels to go by, so its pictures carry their own coordinates: blue is the picture's
number, and red and green exceed it by x and y. Blotches of light tell the pictures apart.
"""

import asyncio
import base64
import io
import json
import math
import re
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Thread

import numpy as np
from aiohttp import web
from PIL import Image
from scripted import Scripted

from askance.engines.base import Prompt, Sampling
from askance.images.views import View

STEP, SPAN = 3, 90


def save_pictures(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        y, x = np.mgrid[:128, :128] * SPAN / 127
        light = np.random.default_rng(number).integers(0, 2, (4, 4)).repeat(32, 0).repeat(32, 1)
        blue = 128 * light + 9 + STEP * number
        pixels = np.dstack([blue + x, blue + y, blue]).round().astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{number:03}.png")
    return folder


@lru_cache(maxsize=512)
def decode(url):
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def view_of(image):
    pixels = np.asarray(image.convert("RGB")).astype(int)
    grey = (abs(pixels - 128) < 3).all(-1)
    grey &= not grey.all()
    digest = f"picture {round((np.median(pixels[~grey][:, 2] % 128) - 9) / STEP)}"
    if grey.mean() > 0.02 and image.size == (128, 128):  # Only a whole picture is ever covered.
        ys, xs = (np.flatnonzero(grey.sum(axis) > 8) / len(grey) for axis in (1, 0))
        return View(Path(), digest, covered=(xs[0], ys[0], xs[-1], ys[-1]))
    x0, x1 = (np.median(pixels[:, at, 0] - pixels[:, at, 2]) / SPAN for at in (0, -1))
    y0, y1 = (np.median(pixels[at, :, 1] - pixels[at, :, 2]) / SPAN for at in (0, -1))
    return View(Path(), digest, (min(x0, x1), y0, max(x0, x1), y1), x0 > x1)


def failure(status, message, headers=None, **more):
    return web.json_response(
        {"error": {"message": message, **more}}, status=status, headers=headers
    )


@dataclass
class Mock:
    """Like vLLM, unless told otherwise."""

    name: str = "served"
    weights: int = 0
    engine: Scripted = field(default_factory=Scripted)
    logprobs: bool = True
    continues: bool = True
    schemas: bool = True
    sees: bool = True
    adapters: str | None = "work"
    sglang: bool = False
    """Whether adapters are loaded and named as in SGLang."""
    key: str | None = None
    latency: float = 0.0
    trouble: Callable = lambda body: None
    """Returns a response, or a message, to send in place of the usual one."""

    def __post_init__(self):
        self.requests, self.events, self.keys, self.loaded = [], [], set(), {}
        self.busy = self.busiest = 0
        self.unread, self.read, self.early = set(), set(), 0
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self._loop, self._runner = asyncio.new_event_loop(), None
        Thread(target=self._loop.run_forever, daemon=True).start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def restart(self, weights=None):
        """From within `trouble`: drop every connection, forget the adapters, and come back."""

        async def again():
            for connection in self._runner.server.connections:
                connection.force_close()
            await self._runner.cleanup()
            await asyncio.sleep(0.2)
            self.loaded.clear()
            self.weights = self.weights if weights is None else weights
            await self._start()

        self._restarting = self._loop.create_task(again())

    async def _start(self):
        app = web.Application(client_max_size=2**25)
        app.router.add_get("/v1/models", self._models)
        app.router.add_post("/v1/chat/completions", self._chat)
        if self.adapters:
            app.router.add_post(f"{'' if self.sglang else '/v1'}/load_lora_adapter", self._load)
            app.router.add_post("/{switch:sleep|wake_up}", self._switch)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()

    def _denied(self, request):
        self.keys.add(given := request.headers["Authorization"].removeprefix("Bearer "))
        self.keys.update(request.headers.getall("X-Gateway", ()))
        return failure(401, f"Incorrect key {given}") if self.key not in (None, given) else None

    async def _models(self, request):
        denied = self._denied(request)
        return web.json_response({"data": [{"id": self.name}]}) if denied is None else denied

    async def _switch(self, request):
        self.events.append(request.match_info["switch"])
        return web.Response()

    async def _load(self, request):
        body = await request.json()
        assert Path(body["lora_path"], "adapter_config.json").is_absolute()
        if self.sglang and body["lora_name"] in self.loaded:
            refusal = {"success": False, "error_message": "No, because it is already loaded"}
            return web.json_response(refusal, status=400)
        self.loaded[body["lora_name"]] = body["lora_path"]
        self.events.append("load")
        return web.Response(text="Success")

    async def _chat(self, request):
        if (denied := self._denied(request)) is not None:
            return denied
        body = await request.json()
        self.requests.append(body)
        if isinstance(trouble := self.trouble(body), web.Response):
            return trouble
        if self.sglang:  # Any name without a colon gets the base model.
            body = body | {"model": body["model"].partition(":")[2] or self.name}
        if body["model"] not in (self.name, *self.loaded):
            if self.sglang:
                return failure(400, "Got LoRA adapter that has never been loaded")
            return failure(404, f"The model `{body['model']}` does not exist.")
        *images, text = body["messages"][0]["content"]
        urls = {part["image_url"]["url"] for part in images}
        self.early += bool(urls & self.unread)
        self.unread |= urls - self.read
        self.busy += 1
        self.busiest = max(self.busiest, self.busy)
        await asyncio.sleep(self.latency)
        self.busy -= 1
        self.unread, self.read = self.unread - urls, self.read | urls
        said, shares = await self._reply(body, text["text"], [decode(url) for url in urls])
        choice = {"message": {"role": "assistant", "content": said}, "finish_reason": "stop"}
        if self.logprobs and body.get("logprobs"):
            top = [{"token": t, "logprob": math.log(p)} for t, p in shares.items() if p]
            top.sort(key=lambda rival: -rival["logprob"])
            listed = top[: body.get("top_logprobs")]
            choice["logprobs"] = {"content": [top[0] | {"top_logprobs": listed}]}
        usage = {"prompt_tokens": 100, "completion_tokens": 3}
        return web.json_response({"choices": [choice | (trouble or {})], "usage": usage})

    async def _reply(self, body, text, images):
        opening = body["messages"][-1]["content"] if body["messages"][1:] else ""
        opening *= self.continues and body.get("continue_final_message", False)
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        if not self.schemas:
            typed = text.partition("in this schema: ")[2]
            schema = json.loads(typed) if typed else None
        if text.startswith("What color is this image"):
            colour = ["red", "green", "blue"][np.argmax(images[0].getpixel((9, 9))) * self.sees]
            return colour, {colour: 0.9, "white": 0.05}
        if text.startswith("Count up"):
            return ", 26, 27" if opening else "1, 2, 3", {}
        if text == "Reply in JSON.":
            return '{"tally": "ochre"}' if schema else "{}", {}
        rivals = body.get("top_logprobs", 0) > 1
        if (body.get("max_tokens") == 8 and rivals) or "anything" in text:
            weights = self.weights + (body["model"] != self.name and self.adapters == "work")
            return f"Version {weights}", {"Version": 0.9 / 3**weights, "A": 0.05}
        prompt = Prompt(text, tuple(map(view_of, images)), opening)
        if rivals:
            cues = {"yes or no": ("yes", "no"), "a number": tuple("0123456789"), "letter": "AB"}
            labels = next(v for cue, v in cues.items() if cue in text)
            choice = await self.engine.choose(prompt, labels)
            return choice.best, {f" {k.capitalize()}": p for k, p in choice.probabilities.items()}
        stop = ("?",) * bool(re.match("Ask|Make", text))
        reply = await self.engine.generate(
            prompt, Sampling(99, seed=body.get("seed", 0), stop=stop, schema=schema)
        )
        said = reply.text.removeprefix(opening) + "?\nAnswer: so" * bool(stop)
        return said, {said: math.exp(reply.log_probability)}

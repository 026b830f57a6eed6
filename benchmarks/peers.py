"""The replay's other contenders: stock transformers, and llama.cpp's server."""

import base64
import io
import json
import math
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import aiohttp
import torch
from torch.nn.attention import sdpa_kernel

from askance.engines.embedded.attention import KERNELS
from askance.engines.embedded.model import Model
from askance.images.views import View

BATCH = 8
WIDTH = 8
VIEWS = 8
LLAMA_SETTINGS = {
    f"{weights}{kv}{flash}": (weights, [*more, "--flash-attn", switch])
    for weights in ("bf16", "f16", "q8_0")
    for kv, more in (("", []), ("-unified", ["--kv-unified"]))
    for flash, switch in (("", "off"), ("-flash", "on"))
}
"""The weights, and further flags. Each view keeps a slot, so none is encoded twice."""


@torch.inference_mode()
@sdpa_kernel(KERNELS)
def stock(network: Any, model: Model, images: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """Full batches of like length. It is spared waiting for any request, which favours it."""
    results = []
    for requests in images:
        replies: list[Any] = [None] * len(requests)
        for shown in (0, 1):
            numbers = [n for n, r in enumerate(requests) if len(r.prompt.views) == shown]
            numbers.sort(key=[request.tokens for request in requests].__getitem__)
            for start in range(0, len(numbers), BATCH):
                batch = [requests[n] for n in numbers[start : start + BATCH]]
                texts, room = [_text(model, r) for r in batch], batch[-1].tokens
                output = network.generate(
                    **model.plain_inputs([r.prompt for r in batch], texts),
                    min_new_tokens=room,
                    max_new_tokens=room,
                    do_sample=False,
                    output_logits=True,
                    return_dict_in_generate=True,
                )
                for number, request, logits in zip(
                    numbers[start:], batch, output.logits[0], strict=False
                ):
                    replies[number] = _best(model, request, logits.softmax(-1).__getitem__)
        results.append(replies)
    return results


def _text(model: Model, request: Any) -> str:
    lead = model.chat.spellings(request.labels)[0] if request.labels else ""
    return model.chat.prompt(request.prompt) + lead


def _best(model: Model, request: Any, probability: Callable[[int], Any]) -> str | None:
    if not request.labels:
        return None
    shares = [sum(map(probability, label)) for label in model.chat.spellings(request.labels)[1]]
    return request.labels[shares.index(max(shares))]


@contextmanager
def llama(folder: Path, settings: str, model: Model) -> Iterator[Callable[[int], Any]]:
    """Yields a function from how many requests an image has to their sender."""
    weights, flags = LLAMA_SETTINGS[settings]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [folder / "llama-server", "--port", port, "--parallel", WIDTH * VIEWS, *flags]
    command += [
        "--model",
        folder / f"{weights}.gguf",
        "--mmproj",
        folder / f"{weights}-mmproj.gguf",
    ]
    command += [
        "--ctx-size",
        256 * WIDTH * VIEWS,
        "--threads",
        torch.get_num_threads(),
        "--cache-ram",
        0,
    ]
    address, lanes = f"http://127.0.0.1:{port}", list(range(WIDTH))

    @lru_cache(WIDTH * VIEWS)
    def picture(view: View) -> str:
        """One tile, as askance's processor makes it."""
        view.pixels().resize((512, 512)).save(file := io.BytesIO(), "JPEG", quality=95)
        return base64.b64encode(file.getvalue()).decode()

    def sender(count: int) -> Any:
        lane, slots, left = lanes.pop(), {}, [count]

        async def send(request: Any) -> Any:
            views = request.prompt.views
            text = _text(model, request).replace("<image>", marker).removeprefix("<|im_start|>")
            body = {"prompt": {"prompt_string": text, "multimodal_data": list(map(picture, views))}}
            body |= {"id_slot": lane * VIEWS + slots.setdefault(views, len(slots) % VIEWS)}
            body |= {"n_predict": request.tokens, "ignore_eos": True, "temperature": 0}
            body |= {"n_probs": 20 * bool(request.labels), "cache_prompt": True}
            waiting = aiohttp.ClientTimeout()
            async with aiohttp.request(
                "POST", f"{address}/completion", json=body, timeout=waiting, raise_for_status=True
            ) as response:
                reply = await response.json()
            left[0] -= 1
            if not left[0]:
                lanes.append(lane)
            first = (reply.get("completion_probabilities") or [{}])[0].get("top_logprobs", ())
            shares = {token["id"]: math.exp(token["logprob"]) for token in first}
            return _best(model, request, lambda token: shares.get(token, 0))

        return send

    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as server:
        try:
            marker = None
            while marker is None:
                assert server.poll() is None, "llama-server did not start"
                time.sleep(0.2)
                with suppress(OSError):
                    marker = json.load(urlopen(f"{address}/props"))["media_marker"]
            yield sender
        finally:
            server.kill()

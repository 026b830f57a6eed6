"""The least time that a replay could take: its arithmetic, at the machine's best matrix rate."""

import time
from collections.abc import Sequence
from typing import Any

import torch
import workload
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from askance.engines.embedded.model import Model
from askance.engines.embedded.tree import PrefixTree


@torch.no_grad()
def needed(model: Model, stock: Any, images: Sequence[Sequence[Any]]) -> float:
    """FLOPs, with each view encoded once, every shared prefix computed once, and no padding."""
    decoder, tree = stock.get_decoder(), PrefixTree(2**31)
    body = 2 * sum(m.weight.numel() for m in decoder.modules() if isinstance(m, torch.nn.Linear))
    head = 2 * stock.get_output_embeddings().weight.numel()
    attention = 4 * sum(layer.self_attn.q_proj.out_features for layer in decoder.layers)
    total, views = 0.0, {}
    for request in (request for image in images for request in image):
        prompt = request.prompt
        _, stretch = tree.open(model.pieces(model.chat.prompt(prompt), prompt.views), 0)
        tokens = stretch.size + request.tokens - 1
        total += tokens * (body + attention * len(stretch.sees)) + request.tokens * head
        views |= {view.key: view for view in prompt.views}
    processor = model.chat.processor
    inputs = processor(
        text=[processor.image_token], images=[[views.popitem()[1].pixels()]], return_tensors="pt"
    )
    shape = inputs["image_grid_thw" if model.vision.gridded else "pixel_attention_mask"]
    with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH):
        stock.model.get_image_features(
            inputs["pixel_values"].to(stock.device), shape.to(stock.device)
        )
    return total + (len(views) + 1) * counter.get_total_flops()


@torch.no_grad()
def matrix_rate(model: Model) -> float:
    """FLOP/s of the model's largest layer on many rows, ours or plain, the best of many tries."""
    layers = (m for m in model.network.get_decoder().modules() if isinstance(m, torch.nn.Linear))
    layer = max(layers, key=lambda m: m.weight.numel())
    rows = layer.weight.new_empty(
        16384 if layer.weight.is_cuda else 1024, layer.in_features
    ).normal_()
    best, until = float("inf"), time.monotonic() + 2
    while time.monotonic() < until:
        for product in (lambda: layer(rows), lambda: layer.weight @ rows.T):
            best = min(best, workload.timed(product)[0])
    return 2 * len(rows) * layer.weight.numel() / best

"""Faster forms of two stock operations, for x86 processors with bfloat16 instructions."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import nn
from transformers import AttentionInterface, AttentionMaskInterface

from askance.engines.embedded.hardware import free_memory


class BlockedLinear(nn.Linear):
    """A linear layer that keeps frozen weights in oneDNN's own layout as well.

    A plain one has them rearranged on every call, which for a few rows is most of the work.
    """

    gelu = False
    """Whether the activation that follows is done in the same sweep."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        weight: Any = self.weight
        if weight.requires_grad or input.requires_grad or input.dtype != weight.dtype:
            plain = super().forward(input)
            return F.gelu(plain, approximate="tanh") if self.gelu else plain
        # Kept on the parameter, so that models which share the weight share this too.
        if not hasattr(weight, "blocked"):
            weight.blocked = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), 64)
        output: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            input,
            weight.blocked,
            self.bias,
            *(("gelu", [], "tanh") if self.gelu else ("none", [], "")),
        )
        return output


def _attend_by_products(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None,
    *,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """SmolVLM's vision attention, two heads at a time so that the scores stay in cache.

    Torch's fused CPU kernel leaves the bfloat16 instructions unused, and takes twice as long.
    """
    parts = []
    for q, k, v in zip(*(x.split(2, dim=1) for x in (query * scaling, key, value)), strict=True):
        scores = q @ k.mT
        if mask is not None:
            scores.masked_fill_(~mask, -torch.inf)
        parts.append((scores.softmax(dim=-1) @ v).transpose(1, 2))
    return torch.cat(parts, dim=2), None


AttentionInterface.register("askance_products", _attend_by_products)
AttentionMaskInterface.register("askance_products", AttentionMaskInterface()["sdpa"])


def speed_up(network: Any) -> None:
    """Put the bfloat16 instructions of an x86 CPU to use, where there are any."""
    if network.device.type != "cpu" or network.dtype != torch.bfloat16:
        return
    if not (
        torch.cpu.get_capabilities().get("avx512_bf16") and torch.backends.mkldnn.is_available()
    ):
        return
    if is_smol := network.config.model_type == "idefics3":
        network.model.vision_model.config._attn_implementation = "askance_products"
    if free_memory(network.device) > 3 * sum(weight.nbytes for weight in network.parameters()):
        for module in network.modules():
            if type(module) is nn.Linear:
                module.__class__ = BlockedLinear
        if is_smol and network.config.vision_config.hidden_act == "gelu_pytorch_tanh":
            for layer in network.model.vision_model.encoder.layers:
                layer.mlp.fc1.gelu, layer.mlp.activation_fn = True, nn.Identity()

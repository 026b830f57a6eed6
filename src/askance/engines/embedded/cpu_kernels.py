"""Faster forms of stock operations, for x86 processors."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import nn
from transformers import AttentionInterface, AttentionMaskInterface

from askance.engines.embedded.hardware import free_memory, keep_freed_memory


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


class HalvedLinear(nn.Linear):
    """A float32 linear layer that reads frozen weights from a float16 copy, in FBGEMM's layout.

    For a few rows, reading the weights is most of the work. The arithmetic stays in float32.
    """

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        weight: Any = self.weight
        if weight.requires_grad:
            return super().forward(input)
        if not hasattr(weight, "halved"):
            # Published weights have 16 bits. Any that would lose more than underflow stay whole.
            exact = weight.half().float().sub_(weight).abs_().max() <= 2**-25
            pack = torch.ops.quantized.linear_prepack_fp16
            weight.halved = pack(weight.detach(), None) if exact else None
        if weight.halved is None:
            return super().forward(input)
        product = _HalvedProduct.apply if input.requires_grad else _halved_product
        output: torch.Tensor = product(input, weight)
        return output if self.bias is None else output + self.bias


def _halved_product(input: torch.Tensor, weight: Any) -> Any:
    return torch.ops.quantized.linear_dynamic_fp16(input, weight.halved)


class _HalvedProduct(torch.autograd.Function):
    """FBGEMM has no gradient of its own, and training needs the input's."""

    @staticmethod
    def forward(context: Any, input: torch.Tensor, weight: Any) -> Any:
        context.weight = weight
        return _halved_product(input, weight)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return gradient @ context.weight, None


class SigmoidGelu(nn.Module):
    """GELU's tanh form, written with a sigmoid, which torch computes in half the time."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        scale = (8 / torch.pi) ** 0.5
        inner = torch.addcmul(x.new_tensor(scale), x, x, value=0.044715 * scale)
        return inner.mul_(x).sigmoid_().mul_(x)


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


def speed_up(network: Any, packed: bool) -> None:
    """`packed` says that the decoder is of a family that the tests cover."""
    if network.device.type != "cpu":
        return
    if packed:
        keep_freed_memory()
    has = torch.cpu.get_capabilities() if torch.backends.mkldnn.is_available() else {}
    size = sum(weight.nbytes for weight in network.parameters())
    feed_forwards = []
    if is_smol := network.config.model_type == "idefics3":
        # They come transposed, and every layer's sum would stay so and be copied for its norm.
        network.model.vision_model.embeddings.register_forward_hook(_contiguous)
        if network.config.vision_config.hidden_act == "gelu_pytorch_tanh":
            feed_forwards = [layer.mlp for layer in network.model.vision_model.encoder.layers]
    if network.dtype == torch.float32 and has.get("avx2") and packed:
        for mlp in feed_forwards:
            mlp.activation_fn = SigmoidGelu()
        fbgemm = torch.backends.quantized.engine in ("x86", "fbgemm")
        if fbgemm and free_memory(network.device) > size:
            _replace_linears(network.get_decoder(), HalvedLinear)
            _replace_linears(network.get_output_embeddings(), HalvedLinear)
    if network.dtype == torch.bfloat16 and has.get("avx512_bf16"):
        if is_smol:
            network.model.vision_model.config._attn_implementation = "askance_products"
        if free_memory(network.device) > 3 * size:
            _replace_linears(network, BlockedLinear)
            for mlp in feed_forwards:
                mlp.fc1.gelu, mlp.activation_fn = True, nn.Identity()


def _contiguous(module: nn.Module, inputs: object, output: torch.Tensor) -> torch.Tensor:
    return output.contiguous()


def _replace_linears(part: nn.Module, faster: type[nn.Linear]) -> None:
    for module in part.modules():
        if type(module) is nn.Linear:
            module.__class__ = faster

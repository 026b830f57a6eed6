"""Attention in the Qwen vision towers, with one call for all the windows of a length.

The stock layers make one for each window: a thousand for a view of Qwen2.5-VL, which a GPU takes
longer to be told about than to compute.
"""

from collections import defaultdict
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from transformers import AttentionInterface

NAME = "askance_flash_windows"
"""Only a name with "flash" in it is handed all the windows at once, with their bounds."""


def _by_length(bounds: torch.Tensor) -> list[torch.Tensor]:
    """For each length, the places of its windows' tokens: (windows, length)."""
    starts = defaultdict(list)
    for start, stop in pairwise(bounds.tolist()):
        starts[stop - start].append(start)
    places = (torch.tensor(some)[:, None] + torch.arange(size) for size, some in starts.items())
    return [rows.to(bounds.device) for rows in places]


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    *,
    cu_seq_lens_q: Any,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    if not hasattr(cu_seq_lens_q, "by_length"):  # The layers share this tensor.
        cu_seq_lens_q.by_length = _by_length(cu_seq_lens_q)
    inputs = [x[0].transpose(0, 1) for x in (query, key, value)]
    output = value.new_empty(inputs[2].shape)
    for rows in cu_seq_lens_q.by_length:
        q, k, v = (x[rows].transpose(1, 2) for x in inputs)
        output[rows] = F.scaled_dot_product_attention(q, k, v, scale=scaling).transpose(1, 2)
    return output[None], None


AttentionInterface.register(NAME, _attend)

"""Attention over a packed tree of requests, plugged into stock transformers layers.

Queries are cut into small blocks. Each block gathers just the keys that its queries can see, all
from one image, so the cost is linear in the number of images and of requests.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface

from askance.engines.base import Head
from askance.engines.embedded.tree import Slots, Stretch

NAME = "askance_tree"
# cuDNN's attention plans anew for every shape, and here no two passes have the same one.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
BLOCK_QUERIES = 128
BATCH_KEYS = 2**17
"""The most keys gathered for one attention call, which bounds its memory."""


def padded(tokens: int, dtype: torch.dtype) -> int:
    """A pass's length. A CPU's bfloat16 kernels are compiled, and kept, for each new shape."""
    return tokens if tokens <= 48 or dtype == torch.float32 else -(-tokens // 16) * 16


@dataclass
class _Block:
    rows: list[int] = field(default_factory=list)
    """The queries, as places in the packed sequence."""
    keys: list[Slots] = field(default_factory=list)
    columns: list[tuple[int, Slots]] = field(default_factory=list)
    """For each run of queries: how many, and where what the last one sees is among the keys."""
    width: int = 0


@dataclass(frozen=True)
class _Batch:
    """Blocks of about one size, padded to it."""

    rows: torch.Tensor
    keys: torch.Tensor
    mask: torch.Tensor


@dataclass
class Watch:
    """One query whose attention on an image is wanted. The fused kernels do not give it."""

    row: int
    sees: Slots
    grid: Slots
    """Where the image's tokens are among what it sees, by row and column."""
    heads: Sequence[Head] | None
    maps: dict[Head, Any] = field(default_factory=dict)

    def read(self, layer: int, query: torch.Tensor, key: torch.Tensor, scaling: float) -> None:
        wanted = [
            h for h in range(query.shape[1]) if self.heads is None or (layer, h) in self.heads
        ]
        if wanted:
            keys = key[torch.from_numpy(self.sees).to(key.device)].float()
            queries = query[self.row].float().view(key.shape[1], -1, key.shape[2])
            shares = (torch.einsum("hgw,thw->hgt", queries, keys) * scaling).softmax(-1)
            found = shares.flatten(0, 1)[wanted].cpu().numpy()[:, self.grid]
            self.maps |= {(layer, head): one for head, one in zip(wanted, found, strict=True)}


class Layout:
    """Who attends to whom in one forward pass. Built once, used by every layer.

    `store` is (layers, 2, slots, heads, width). Without one, as in training, a token's slot is its
    place in the packed sequence.
    """

    def __init__(
        self,
        stretches: Sequence[Stretch],
        store: torch.Tensor | None,
        groups: int,
        like: torch.Tensor,
        watches: Sequence[Watch] = (),
    ) -> None:
        self.store, self.watches = store, watches
        written = np.concatenate([stretch.sees[-stretch.size :] for stretch in stretches])
        self.written = torch.from_numpy(written).to(like.device)
        by_size = defaultdict(list)
        for block in _blocks(stretches):
            # Heights go in powers of four: each size is one more round of calls in every layer.
            height = ((max(len(block.rows), 4) - 1).bit_length() + 1) // 2
            by_size[height, max(block.width, 128).bit_length()].append(block)

        self.batches = []
        origin, offset = np.zeros(padded(len(written), like.dtype), dtype=np.int64), 0
        for (_, key_bits), blocks in by_size.items():
            step = max(1, BATCH_KEYS >> key_bits)
            for start in range(0, len(blocks), step):
                self.batches.append(batch := _pad(blocks[start : start + step], groups, like))
                for block in blocks[start : start + step]:
                    origin[block.rows] = np.arange(offset, offset + len(block.rows))
                    offset += batch.rows.shape[1]
        self.origin = torch.from_numpy(origin).to(like.device)
        """Where each token's output is among the padded outputs."""


def _blocks(stretches: Sequence[Stretch]) -> Iterator[_Block]:
    by_images, row = defaultdict(list), 0
    for stretch in stretches:
        before = len(stretch.sees) - stretch.size
        for start in range(0, stretch.size, BLOCK_QUERIES):
            stop = min(start + BLOCK_QUERIES, stretch.size)
            run = range(row + start, row + stop), stretch.sees[: before + stop]
            by_images[stretch.images].append(run)
        row += stretch.size

    column = np.full(np.concatenate([stretch.sees for stretch in stretches]).max() + 1, -1)
    for runs in by_images.values():
        block = _Block()
        for rows, sees in runs:
            new = sees[column[sees] < 0]
            # Every query pays for every key of its block, so stop before most are other requests'.
            crowded = block.width + len(new) > 2 * len(sees) + 64
            if block.rows and (crowded or len(block.rows) + len(rows) > BLOCK_QUERIES):
                column[np.concatenate(block.keys)] = -1
                yield block
                block, new = _Block(), sees
            column[new] = np.arange(block.width, block.width + len(new))
            block.width += len(new)
            block.rows += rows
            block.keys.append(new)
            block.columns.append((len(rows), column[sees]))
        column[np.concatenate(block.keys)] = -1
        yield block


def _pad(blocks: list[_Block], groups: int, like: torch.Tensor) -> _Batch:
    height = max(len(block.rows) for block in blocks)
    width = -(-max(block.width for block in blocks) // 16) * 16  # CUDA kernels want alignment.
    rows = np.zeros((len(blocks), height), dtype=np.int64)
    keys = np.empty((len(blocks), width), dtype=np.int64)
    visible = np.zeros((len(blocks), height, width), dtype=bool)
    for index, block in enumerate(blocks):
        rows[index, : len(block.rows)] = block.rows
        # Padding names a written slot and sees one key: anything else could bring in a NaN.
        keys[index] = block.keys[0][0]
        keys[index, : block.width] = np.concatenate(block.keys)
        visible[index, len(block.rows) :, 0] = True
        top = 0
        for count, columns in block.columns:
            causal = count == 1 or np.tri(count, len(columns), len(columns) - count, dtype=bool)
            visible[index, top : top + count][:, columns] = causal
            top += count
    hidden = ~torch.from_numpy(visible).to(like.device)
    mask = like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
    return _Batch(
        torch.from_numpy(rows).to(like.device),
        torch.from_numpy(keys).to(like.device),
        mask.repeat_interleave(groups, dim=1)[:, None],
    )


@sdpa_kernel(KERNELS)
def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    layout: Layout,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    query, key, value = (x[0].transpose(0, 1).to(value.dtype) for x in (query, key, value))
    if layout.store is not None:
        keys, values = layout.store[module.layer_idx]
        key = keys.index_copy_(0, layout.written, key[: len(layout.written)])
        value = values.index_copy_(0, layout.written, value[: len(layout.written)])
    for watch in layout.watches:
        watch.read(module.layer_idx, query, key, scaling)
    heads, width = key.shape[1:]
    outputs = []
    for batch in layout.batches:
        blocks, height = batch.rows.shape
        # Query heads that share a key head become extra rows, so keys are never repeated.
        q = query.index_select(0, batch.rows.view(-1)).view(blocks, height, heads, -1, width)
        q = q.transpose(1, 2).reshape(blocks, heads, -1, width)
        k, v = (
            x.index_select(0, batch.keys.view(-1)).view(blocks, -1, heads, width).transpose(1, 2)
            for x in (key, value)
        )
        output = F.scaled_dot_product_attention(q, k, v, batch.mask, scale=scaling)
        output = output.reshape(blocks, heads, height, -1).transpose(1, 2)
        outputs.append(output.reshape(blocks * height, -1))
    return torch.cat(outputs).index_select(0, layout.origin)[None], None


AttentionInterface.register(NAME, _attend)

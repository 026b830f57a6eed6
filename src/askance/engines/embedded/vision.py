"""The frozen vision tower, run once for each view, and the pixel budget that it is given."""

import math
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch.nn.attention import sdpa_kernel

from askance.engines.embedded.attention import KERNELS
from askance.engines.embedded.features import Encoded, Features
from askance.engines.hosts import BENCHMARK_IMAGE_TOKENS, DEFAULT_IMAGE_TOKENS, TOKEN_PIXELS
from askance.errors import UserError
from askance.images.views import View


def _is_tiled(images: Any) -> bool:
    return hasattr(images, "do_image_splitting") and hasattr(images, "max_image_size")


def _is_gridded(images: Any) -> bool:
    return hasattr(images, "merge_size") and "longest_edge" in dict(images.size or {})


def holds_budget(processor: Any) -> bool:
    """Whether `set_pixel_budget` has a setting to write to."""
    return _is_tiled(processor.image_processor) or _is_gridded(processor.image_processor)


def pixels_in(processor: Any, tokens: int) -> int:
    """The area that `set_pixel_budget` has just allowed."""
    images = processor.image_processor
    if _is_tiled(images):
        return int(images.size["longest_edge"]) ** 2
    return int(images.size["longest_edge"]) if _is_gridded(images) else tokens * TOKEN_PIXELS


def benchmark_tokens(processor: Any) -> int:
    """The budget behind published scores. It is read from a processor as it was loaded."""
    images = processor.image_processor
    if not _is_tiled(images):
        return BENCHMARK_IMAGE_TOKENS
    across = math.ceil(images.size["longest_edge"] / images.max_image_size["longest_edge"])
    tiles = 1 + across**2 if images.do_image_splitting and across > 1 else 1
    return int(tiles * processor.image_seq_len)


def set_pixel_budget(processor: Any, tokens: int | None) -> int:
    """Write the budget into the processor, which is saved with the model, and return it."""
    images = processor.image_processor
    if _is_tiled(images):
        tile = processor.image_seq_len
        tokens = tokens or tile
        if tokens < tile:
            raise UserError(f"This model reads {tile} tokens a tile: raise --max-image-tokens.")
        across = max(1, math.isqrt(tokens // tile - 1))  # One tile shows the whole image.
        images.do_image_splitting = across > 1
        images.size = {"longest_edge": across * images.max_image_size["longest_edge"]}
    elif _is_gridded(images):
        tokens = tokens or DEFAULT_IMAGE_TOKENS
        area = tokens * (images.patch_size * images.merge_size) ** 2
        smallest = min(images.size["shortest_edge"], area // 4)
        images.size = {"shortest_edge": smallest, "longest_edge": area}
    return tokens or DEFAULT_IMAGE_TOKENS


class Vision:
    """Encodes views, each once. `memory` is the bytes that the recent ones may take."""

    def __init__(self, network: Any, processor: Any, tokens: int, memory: int) -> None:
        self._area = pixels_in(processor, tokens)
        self._network = network
        self._processor = processor
        on_cpu = network.device.type == "cpu"
        self._cache = Features(128 if on_cpu else 1024, memory)
        # One image fills a CPU's matrix units, and more would only take memory.
        self._batch = 1 if on_cpu else 16
        self._decoders = ThreadPoolExecutor(1 if on_cpu else 4)
        self._decoding: dict[object, Future[Image.Image]] = {}
        self.image_token: int = network.config.image_token_id
        self.gridded = hasattr(network.model, "get_rope_index")
        self.views_encoded = 0

    def expect(self, views: Iterable[View]) -> None:
        """Decode the first few of these meanwhile."""
        for view in islice(views, 64 * self._batch):
            known = view.key in self._cache or view.key in self._decoding
            if not known and len(self._decoding) < 2 * self._batch + 2:
                self._decoding[view.key] = self._decoders.submit(view.pixels, self._area)

    def get(self, view: View, upcoming: Iterable[View] = ()) -> Encoded:
        """The view's features. If they must be computed, `upcoming` views fill the batch."""
        if view.key in self._cache:
            return self._cache.get(view.key)
        missing = (v for v in islice(upcoming, 64 * self._batch) if v.key not in self._cache)
        views = list({v.key: v for v in (view, *missing)}.values())
        self.expect(views)
        while True:
            try:
                first, *others = self._encode(views[: self._batch])
                break
            except torch.OutOfMemoryError:
                if self._batch == 1:
                    raise
                self._batch //= 2
        for encoded in (*others, first):
            self._cache.add(encoded)
        return first

    def grid(self, encoded: Encoded) -> NDArray[np.int64]:
        """Which of its tokens show each row and column. Of tiles, the last is the whole image."""
        shown = np.flatnonzero(encoded.tokens == self.image_token)
        if self.gridded:
            return shown.reshape(len(np.unique(encoded.positions[1, shown])), -1)
        tile = self._processor.image_seq_len
        return shown[-tile:].reshape(math.isqrt(tile), -1)

    def _pixels(self, view: View) -> Image.Image:
        early = self._decoding.pop(view.key, None)
        return early.result() if early else view.pixels(self._area)

    @torch.no_grad()
    @sdpa_kernel(KERNELS)
    def _encode(self, views: list[View]) -> list[Encoded]:
        self.views_encoded += len(views)
        inputs = self._processor(
            text=[self._processor.image_token] * len(views),
            images=[[self._pixels(view)] for view in views],
            add_special_tokens=False,
            padding=True,
            return_tensors="pt",
        )
        tower, device = self._network.model, self._network.device
        shape = inputs["image_grid_thw" if self.gridded else "pixel_attention_mask"]
        output = tower.get_image_features(inputs["pixel_values"].to(device), shape.to(device))
        depths = [output.pooler_output, *(getattr(output, "deepstack_features", None) or [])]
        encoded = []
        for row, view in enumerate(views):
            tokens = inputs["input_ids"][row][inputs["attention_mask"][row].bool()]
            if self.gridded:
                kinds = (tokens == self.image_token).int()
                grid = shape[row : row + 1]
                positions = tower.get_rope_index(tokens[None], kinds[None], grid)[0][:, 0]
            else:
                positions = torch.arange(len(tokens)).expand(3, -1)
            features = torch.stack([depth[row] for depth in depths])
            span = int(positions.max()) + 1
            encoded.append(Encoded(view.key, tokens.numpy(), positions.numpy(), span, features))
        return encoded

"""Encoded views, kept for all rounds and for training: the latest in memory, the rest on disk."""

import os
import shutil
import tempfile
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
import torch
from numpy.typing import NDArray

MOST_ON_DISK = 64 * 2**30
"""And at most a third of what stays free, so that several processes cannot fill a disk either."""


@dataclass(frozen=True, eq=False)
class Encoded:
    """What one image placeholder expands to."""

    key: object
    tokens: NDArray[np.int64]
    """Image tokens, with any markers that the processor puts among them."""
    positions: NDArray[np.int64]
    """Three rotary axes by token, counted from the image's start."""
    span: int
    """How far the image moves the position of the text after it."""
    features: torch.Tensor
    """(depths, image tokens, width): the input embeddings, then Qwen3-VL's deeper additions."""


class Features:
    """Once the disk's share is full it takes no more. Rounds go through the images in one order,
    so putting out the oldest would leave nothing that is needed next."""

    def __init__(self, views: int, memory: int) -> None:
        self._most, self._room = views, memory
        self._recent: OrderedDict[object, Encoded] = OrderedDict()
        self._places: dict[object, tuple[int, int, int, torch.Size]] = {}
        self._end = 0

    def __contains__(self, key: object) -> bool:
        return key in self._recent or key in self._places

    def get(self, key: object) -> Encoded:
        if key not in self._recent:
            self.add(self._load(key))
        self._recent.move_to_end(key)
        return self._recent[key]

    def add(self, encoded: Encoded) -> None:
        self._recent[encoded.key] = encoded
        self._room -= encoded.features.nbytes
        while len(self._recent) > (self._most if self._room >= 0 else 1):
            _, oldest = self._recent.popitem(last=False)
            self._room += oldest.features.nbytes
            if oldest.key not in self._places:
                with suppress(OSError):  # It is only a cache.
                    self._spill(oldest)

    @cached_property
    def _folder(self) -> Path:
        """Not /tmp, which is often memory."""
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @cached_property
    def _file(self) -> IO[bytes]:
        """It has no name, so it goes with the process however that ends."""
        return tempfile.TemporaryFile(dir=self._folder, buffering=0)

    def _spill(self, encoded: Encoded) -> None:
        features, cap = encoded.features, shutil.disk_usage(self._folder).free // 3
        if self._end + features.nbytes > min(MOST_ON_DISK, cap):
            return
        data = np.vstack([encoded.tokens, encoded.positions]).tobytes()
        data += features.cpu().contiguous().view(torch.uint8).numpy().tobytes()
        self._file.seek(self._end)
        if self._file.write(data) == len(data):
            self._places[encoded.key] = self._end, len(encoded.tokens), encoded.span, features.shape
            self._end += len(data)

    def _load(self, key: object) -> Encoded:
        start, length, span, shape = self._places[key]
        like = next(iter(self._recent.values())).features
        self._file.seek(start)
        numbers = np.frombuffer(self._file.read(32 * length), np.int64).reshape(4, length)
        data = bytearray(self._file.read(shape.numel() * like.dtype.itemsize))
        features = torch.frombuffer(data, dtype=like.dtype).view(shape).to(like.device)
        return Encoded(key, numbers[0], numbers[1:], span, features)

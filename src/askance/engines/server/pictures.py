"""Views as they travel: scaled to the pixel budget, without metadata, and encoded once."""

import asyncio
import base64
import io
import math
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from threading import Lock

from PIL import Image

from askance.images.views import View

QUALITY = 92


def data_url(image: Image.Image, pixels: int) -> bytes:
    if (scale := math.sqrt(pixels / (image.width * image.height))) < 1:
        size = max(1, int(image.width * scale)), max(1, int(image.height * scale))
        image = image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=QUALITY, subsampling="4:4:4")  # Or coloured print smears.
    return b"data:image/jpeg;base64," + base64.b64encode(file.getbuffer())


def square(colour: str) -> bytes:
    return data_url(Image.new("RGB", (224, 224), colour), 224**2)


@dataclass
class Picture:
    encoding: Future[bytes]
    first_request: asyncio.Future[None] | None = None
    """Done once the server has read the picture. Until then, others would each compute it again."""

    async def url(self) -> bytes:
        if not self.encoding.done():
            await asyncio.shield(asyncio.wrap_future(self.encoding))
        return self.encoding.result()


@dataclass
class Album:
    """One image's views."""

    rank: int
    pictures: dict[object, Picture] = field(default_factory=dict)
    _decoding: Lock = field(default_factory=Lock)

    def encode(self, view: View, pixels: int) -> bytes:
        with self._decoding:  # Views that are wanted together then share one decoding.
            image = view.pixels(pixels)
        return data_url(image, pixels)


class Pictures:
    """Those of the `images` most recently used images."""

    def __init__(self, pixels: int, images: int) -> None:
        self._pixels = pixels
        self._most = images
        self._albums: OrderedDict[str, Album] = OrderedDict()
        self._ranks = count(1)
        self._threads = ThreadPoolExecutor()

    def get(self, view: View) -> tuple[Picture, int]:
        """The picture, and its image's place in the order of arrival."""
        if view.digest not in self._albums:
            self._albums[view.digest] = Album(next(self._ranks))
            if len(self._albums) > self._most:
                self._albums.popitem(last=False)
        self._albums.move_to_end(view.digest)
        album = self._albums[view.digest]
        if view.key not in album.pictures:
            encoding = self._threads.submit(album.encode, view, self._pixels)
            album.pictures[view.key] = Picture(encoding)
        return album.pictures[view.key], album.rank

"""Which images show one scene: copies, re-saves, mirror images and burst frames."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.fft import dctn
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

NEAR = 0.6 * 127
"""Takes in a frame shifted by 3% and most shifted by 6%; unrelated photos lie beyond 0.7."""
COARSE = 8
"""Neighbours are sought by this many leading numbers. In more dimensions a tree is no faster than
comparing every pair."""
NEIGHBOURS = 16
_FREQUENCY = np.hypot(*np.mgrid[:6, :6]).ravel()
_RISING = np.argsort(_FREQUENCY, kind="stable")[1:]
_MIRRORED = ((-1) ** np.mgrid[:6, :6][1]).ravel()[_RISING].astype(np.float32)
"""A mirror turns the sign of the patterns that are odd from left to right."""


def likeness(image: Image.Image) -> str:
    """The broad pattern of light and dark, whatever the size and exposure, in hex."""
    grey = np.asarray(image.convert("L").resize((32, 32), Image.Resampling.BOX), dtype=np.float32)
    pattern = (dctn(grey, norm="ortho")[:6, :6].ravel() * _FREQUENCY)[_RISING]
    scaled = pattern * (127 / max(float(np.linalg.norm(pattern)), 1.0))
    return str(scaled.round().astype(np.int8).tobytes().hex())


def scenes(likenesses: Sequence[str], together: Sequence[str] | None = None) -> list[int]:
    """A label for each image, shared by those that a chain of near-duplicates joins.

    Images with the same entry in `together` are joined as well.
    """
    points = np.array([np.frombuffer(bytes.fromhex(text), np.int8) for text in likenesses])
    distinct, first, origin = np.unique(points, axis=0, return_index=True, return_inverse=True)
    distinct, everyone = distinct.astype(np.float32), np.arange(len(points))
    links = [(everyone, first[origin])]
    ranks = range(1, min(NEIGHBOURS, len(distinct)) + 1)
    tree = KDTree(distinct[:, :COARSE])
    for shown in (distinct, distinct * _MIRRORED):
        for nearest in tree.query(shown[:, :COARSE], ranks)[1].T:
            near = np.linalg.norm(shown - distinct[nearest], axis=1) < NEAR
            links.append((first[near], first[nearest[near]]))
    if together:
        _, first, origin = np.unique(together, return_index=True, return_inverse=True)
        links.append((everyone, first[origin]))
    ends = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(points), len(points)))
    return list(connected_components(graph, directed=False)[1].tolist())

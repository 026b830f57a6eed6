"""Prompts as a tree, so that what they share is computed and stored once.

Every token in the tree owns one slot of the key-value store. A prefix that no request uses any
more stays until its slots are needed, so later stages find the image and instructions there.
"""

from array import array
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from askance.engines.embedded.features import Encoded

Piece = int | Encoded
"""A text token, or a whole image."""
Slots = NDArray[np.int64]


def length(pieces: Sequence[Piece]) -> int:
    return sum([1 if isinstance(piece, int) else len(piece.tokens) for piece in pieces])


def _span(pieces: Sequence[Piece]) -> int:
    return sum([1 if isinstance(piece, int) else piece.span for piece in pieces])


def _key(piece: Piece) -> object:
    return piece if isinstance(piece, int) else piece.key


@dataclass(eq=False, slots=True)
class _Node:
    key: object
    parent: "_Node | None"
    slots: "array[int]"
    users: int = 0
    children: dict[object, "_Node"] = field(default_factory=dict)


@dataclass(frozen=True)
class Stretch:
    """Consecutive tokens of one request that a forward pass has to compute."""

    pieces: Sequence[Piece]
    position: int
    """Of the first piece."""
    sees: Slots
    """The slots of everything before the stretch, and then its own."""
    size: int
    images: tuple[object, ...]
    """Stretches that agree in this share most of what they see."""


@dataclass
class Branch:
    """One request's way through the tree, and the slots set aside for its reply."""

    nodes: list[_Node]
    slots: Slots
    shared: int
    filled: int
    position: int
    images: tuple[object, ...]

    def extend(self, pieces: Sequence[Piece]) -> Stretch:
        size, position = length(pieces), self.position
        self.filled += size
        self.position += _span(pieces)
        return Stretch(pieces, position, self.slots[: self.filled], size, self.images)


class PrefixTree:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._root = _Node(None, None, array("q"))
        self._unused = 0
        self._freed = array("q")
        # Oldest first. A node is released before its parent, so the first one is always a leaf.
        self._idle: OrderedDict[_Node, None] = OrderedDict()
        self.available = capacity
        """Slots that are free or only hold an idle prefix."""

    def open(self, prompt: Sequence[Piece], reply: int) -> tuple[Branch, Stretch] | None:
        """Admit a prompt with room for `reply` more tokens; None if the slots are all in use.

        The stretch is what the tree lacks. It always has the prompt's last token, because that
        one's output is needed and only keys and values are stored.
        """
        nodes, node = [], self._root
        for piece in prompt[:-1]:
            child = node.children.get(_key(piece))
            if child is None:
                break
            nodes.append(node := child)
        known, missing = prompt[: len(nodes)], prompt[len(nodes) :]
        revived = sum(len(node.slots) for node in nodes if not node.users)
        if revived + length(missing) + reply > self.available:
            return None
        self.available -= revived
        for held in nodes:
            held.users += 1
            self._idle.pop(held, None)
        for piece in missing[:-1]:
            child = _Node(_key(piece), node, self._take(length([piece])), users=1)
            node.children[child.key] = child
            nodes.append(node := child)
        own = self._take(length(missing[-1:]) + reply)
        slots = np.frombuffer(bytearray().join([*(held.slots for held in nodes), own]), np.int64)
        images = tuple(piece.key for piece in prompt if not isinstance(piece, int))
        shared = len(slots) - len(own)
        branch = Branch(nodes, slots, shared, length(known), _span(known), images)
        return branch, branch.extend(missing)

    def close(self, branch: Branch) -> None:
        own = branch.slots[branch.shared :].tolist()
        self._freed.extend(own)
        self.available += len(own)
        for node in reversed(branch.nodes):
            node.users -= 1
            if not node.users:
                self._idle[node] = None
                self.available += len(node.slots)

    def _take(self, count: int) -> "array[int]":
        self.available -= count
        while len(self._freed) < count:
            if self._unused < self.capacity:
                stop = min(self.capacity, self._unused + count - len(self._freed))
                self._freed.extend(range(self._unused, stop))
                self._unused = stop
            else:
                leaf, _ = self._idle.popitem(last=False)
                assert leaf.parent is not None
                del leaf.parent.children[leaf.key]
                self._freed += leaf.slots
        taken = self._freed[-count:]
        del self._freed[-count:]
        return taken

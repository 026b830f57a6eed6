"""Section 3.2's growing bank of hard examples, retrieved by how alike two images' facts are."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from askance.english.words import content_words

RECENT = 64
"""Images remembered for each word, which keeps a look-up's cost flat in a long run."""


class Bank:
    def __init__(self) -> None:
        self._images: dict[str, deque[tuple[str, str]]] = {}
        self._seen: Counter[str] = Counter()

    def add(self, digest: str, facts: Iterable[str], question: str) -> None:
        for word in content_words(" ".join(facts)):
            self._images.setdefault(word, deque(maxlen=RECENT)).append((digest, question))
            self._seen[word] += 1

    def similar(self, digest: str, facts: Iterable[str], count: int = 3) -> list[str]:
        """Questions kept for the other images that share the most and the rarest words."""
        scores: dict[str, float] = defaultdict(float)
        for word in sorted(content_words(" ".join(facts))):
            for other, question in self._images.get(word, ()):
                if other != digest:
                    scores[question] += 1 / math.log(1 + self._seen[word])
        return sorted(scores, key=lambda question: (-scores[question], question))[:count]

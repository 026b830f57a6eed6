"""Appendix A.3: how unlike each other the questions about one image are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from askance.errors import UserError


def load_embedder(name: str) -> Any:
    from sentence_transformers import SentenceTransformer  # Seconds to import, and rarely needed.

    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UserError(f"The sentence embedder {name} does not load: {cause}") from None


def diversities(embedder: Any, sets: Sequence[Sequence[str]]) -> list[float]:
    """For each set, the mean cosine distance between its questions; 0 for fewer than two."""
    texts = [question for questions in sets for question in questions]
    vectors = embedder.encode(texts, normalize_embeddings=True, show_progress_bar=False)
    result = []
    for some in np.split(vectors, np.cumsum([len(questions) for questions in sets])[:-1]):
        alike = (some @ some.T)[np.triu_indices(len(some), 1)] if len(some) > 1 else np.ones(1)
        result.append(max(0.0, float(1 - alike.mean())))
    return result

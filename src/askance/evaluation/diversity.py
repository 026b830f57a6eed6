"""Appendix A.3: how unlike each other the questions about one image are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from askance.errors import UserError

EMBEDDERS = {
    "Qwen/Qwen3-Embedding-4B": 16,
    "Qwen/Qwen3-Embedding-0.6B": 4,
    "sentence-transformers/all-MiniLM-L6-v2": 0,
}
"""With the GiB of GPU memory that each needs. The first is the paper's."""


def default_embedder() -> str:
    import torch

    room = torch.cuda.mem_get_info()[0] if torch.cuda.is_available() else 0
    return next(name for name, needs in EMBEDDERS.items() if room >= needs * 2**30)


def load_embedder(name: str) -> Any:
    from sentence_transformers import SentenceTransformer  # Seconds to import, and rarely needed.

    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UserError(
            f"The sentence embedder {name} does not load: {cause}. See --embedder."
        ) from None


def diversities(embedder: Any, sets: Sequence[Sequence[str]]) -> list[float | None]:
    """For each set of two or more, the mean cosine distance between its questions."""
    texts = [question for questions in sets for question in questions]
    vectors = embedder.encode(texts, normalize_embeddings=True, show_progress_bar=False)
    parts = np.split(vectors, np.cumsum([len(questions) for questions in sets])[:-1])
    alike = ((some @ some.T)[np.triu_indices(len(some), 1)] for some in parts)
    return [max(0.0, float(1 - pairs.mean())) if pairs.size else None for pairs in alike]

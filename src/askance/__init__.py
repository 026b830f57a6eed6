"""Hard, checked visual questions and a better model, from a folder of unlabeled images."""

from askance.api import (
    ask,
    check,
    eval_answers,
    eval_questions,
    evolve,
    export,
    preview,
    review,
    study,
    train,
)
from askance.errors import ServerDown, StorageError, UserError

__all__ = [
    "ServerDown",
    "StorageError",
    "UserError",
    "ask",
    "check",
    "eval_answers",
    "eval_questions",
    "evolve",
    "export",
    "preview",
    "review",
    "study",
    "train",
]

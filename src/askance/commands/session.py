"""What every command with a model and an output folder starts with."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from askance import disk
from askance.engines.embedded.local import Local
from askance.engines.embedded.sources import read_card
from askance.questions.prompts import Prompts
from askance.runs.identity import hold_to
from askance.runs.store import Store
from askance.settings import Settings


def work_of(local: Local, prompts: Prompts) -> dict[str, Any]:
    """The model is known by its weights, so it may be moved or renamed between invocations."""
    return {
        "the model's weights": local.source.identity,
        "max_image_tokens": local.max_image_tokens,
        "the prompts' text": prompts.identity,
    }


def contenders(models: Sequence[str | None], settings: Settings) -> list[Local]:
    """Models to compare. A base and the model trained from it get the same pixel budget."""
    found = [Local(model, settings.max_image_tokens) for model in models]
    trained_at = {
        read_card(local.source.folder)["trained_from"]["identity"]: local.max_image_tokens
        for local in found
        if local.source.max_image_tokens
    }
    trained_at |= {
        local.source.base.identity: local.max_image_tokens for local in found if local.source.base
    }
    for local in found:
        if not local.source.max_image_tokens:
            local.max_image_tokens = trained_at.get(local.source.identity, local.max_image_tokens)
    return found


@contextmanager
def session(out: Path, outputs: Sequence[str], work: Mapping[str, Any]) -> Iterator[Store]:
    """Lock `out` and open its store, provided that any work in it was done the same way."""
    with disk.owning(out, outputs), closing(Store(out)) as store:
        if store.is_blank():
            store.reset()
        hold_to(store, "work", work)
        yield store

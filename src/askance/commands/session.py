"""What every command with a model and an output folder starts with."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from askance import disk
from askance.engines.hosts import Host
from askance.runs.identity import hold_to
from askance.runs.roles import keep_budget, recognise
from askance.runs.store import NAME, Store


@contextmanager
def session(
    out: Path, outputs: Sequence[str], work: Mapping[str, Any], models: Mapping[str, Host] = {}
) -> Iterator[Store]:
    """Lock `out` and open its store, provided that any work in it was done the same way.

    The `models` are known by their weights, so they may move between invocations.
    """
    with disk.owning(out, outputs, (out / NAME).exists()), closing(Store(out)) as store:
        if store.is_blank():
            store.reset()
        held = dict(work)
        for part, host in models.items():
            budget = f"the {part}'s max_image_tokens"
            keep_budget(host, (store.note("work") or {}).get(budget))
            recognise(host, store)
            held[f"the {part}'s weights"] = host.identity
            held[budget] = host.max_image_tokens
        hold_to(store, "work", held)
        yield store

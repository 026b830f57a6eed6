"""A model's marked replies to question-answer pairs, each asked for once."""

import asyncio
from collections.abc import Sequence
from functools import partial

from askance.engines.base import Engine
from askance.engines.hosts import Host, Roles
from askance.errors import UserError
from askance.evaluation.answers import Marked, mark, reply_to, request
from askance.inputs.pairs import Pair, by_image
from askance.prompts import Prompts
from askance.runs.batch import store_each, unstored
from askance.runs.roles import RoleHosts
from askance.runs.store import Store
from askance.seeds import fingerprint

NO_WORDS = {"reply": ""}
"""Stored for a working model's empty reply. A bare empty string may be a broken server's."""


async def _answer(
    prompts: Prompts, run: int, held: bool, models: Roles[Engine], pairs: Sequence[Pair]
) -> list[object]:
    asked = (reply_to(models.answerer, pair, prompts, run, held) for pair in pairs)
    return [reply or NO_WORDS for reply in await asyncio.gather(*asked)]


def _reply(note: object) -> str:
    return "" if note == NO_WORDS else str(note)


def stored_scores(
    host: Host,
    roles: RoleHosts,
    pairs: Sequence[Pair],
    prompts: Prompts,
    store: Store,
    label: str,
    run: int = 0,
    held: bool = False,
) -> list[Marked | str]:
    """A row that got no reply has the reason in its place."""
    model = host.identity, host.max_image_tokens
    keys = [
        f"reply {fingerprint(model, run, [v.key for v in p.views], request(p, prompts).text)}"
        + " held" * bool(held and p.among)
        for p in pairs
    ]
    images = ([(keys[n], pairs[n]) for n in group] for group in by_image(pairs))
    todo = unstored(images, store, is_result=bool)
    with roles.workers(Roles.solo(host)) as workers:
        failed = store_each(workers, partial(_answer, prompts, run, held), todo, store, label)
    rows = zip(pairs, keys, strict=True)
    return [failed.get(key) or mark(pair, _reply(store.note(key))) for pair, key in rows]


def every_score(
    host: Host, roles: RoleHosts, pairs: Sequence[Pair], prompts: Prompts, store: Store, runs: int
) -> list[list[Marked]]:
    """By run and row. A score over only some of the rows would mislead, so a gap is an error."""
    found = [stored_scores(host, roles, pairs, prompts, store, host.name, n) for n in range(runs)]
    for marks in found:
        for pair, reason in zip(pairs, marks, strict=True):
            if isinstance(reason, str):
                raise UserError(
                    f"{host.name} cannot be scored without a reply about {pair.view.path}: "
                    f"{reason}. The other replies are saved: try again, or remove its rows."
                )
    return [[mark for mark in marks if isinstance(mark, Marked)] for marks in found]

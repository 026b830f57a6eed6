"""`eval answers`."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from askance import disk
from askance.commands.session import session
from askance.evaluation.accuracy import Runs, by_kind, score
from askance.evaluation.answers import request
from askance.inputs.pairs import Fault, Pair, identity, read_rows, sound
from askance.inputs.rows import BEYOND_LIMIT
from askance.progress import say
from askance.prompts import Prompts
from askance.reports.terminal import say_scores
from askance.results import ModelScores
from askance.runs.roles import RoleHosts, in_turn, recognise
from askance.runs.scores import every_score
from askance.seeds import fingerprint
from askance.settings import Settings


def _replies(row: int, runs: Runs) -> dict[str, Any]:
    first, *later = (asdict(marks[row]) for marks in runs)
    return first | ({"later_runs": later} if later else {})


def _setup(
    bench: str | Path, pairs: Sequence[Pair], prompts: Prompts, settings: Settings
) -> dict[str, Any]:
    """What a score depends on, bar the model and its budget."""
    asked = [request(pair, prompts).text for pair in pairs]
    ours = settings.prompts or "askance"
    wordings = sorted({"the benchmark" if pair.prompt else ours for pair in pairs})
    return {
        "version": version("askance"),
        "benchmark": str(Path(bench).resolve() if Path(bench).exists() else bench),
        "rows_fingerprint": identity(pairs),
        "prompt": {"from": wordings, "first": asked[0], "fingerprint": fingerprint(asked)},
        "limit": settings.limit,
        "seed": settings.seed,
        "runs": settings.runs,
    }


def eval_answers(
    bench: str | Path, out: Path, settings: Settings, models: Sequence[str]
) -> list[ModelScores]:
    rows = read_rows(bench, out, settings.limit, settings.image_root, "test")
    pairs = sound(rows)
    prompts, roles = Prompts(settings.prompts), RoleHosts(settings)
    # Only a benchmark's rows bring a prompt, also in a copy of it.
    public = str(bench).startswith("hf:") or any(pair.prompt for pair in pairs)
    hosts = roles.contenders([*models] or [settings.model], public)

    with session(out, ("answers.jsonl", "summary.json"), {"the command": "eval answers"}) as store:
        marks, scores = list[Runs](), []
        for host in in_turn(hosts):
            recognise(host, store)
            own = every_score(host, roles, pairs, prompts, store, settings.runs)
            both = pairs, own, marks[0] if marks else None
            scores.append(
                ModelScores(host.name, host.max_image_tokens, score(*both), by_kind(*both))
            )
            marks.append(own)

        numbers = iter(range(len(pairs)))

        def answered(row: Pair | Fault) -> dict[str, Any]:
            if isinstance(row, Fault):
                return {**row.row, "reply": None, "correct": None, "reason": row.reason}
            first, *rest = map(partial(_replies, next(numbers)), marks)
            others = [{"model": h.name, **r} for h, r in zip(hosts[1:], rest, strict=True)]
            return {**row.row, **first} | ({"others": others} if others else {})

        within = (row for row in rows if isinstance(row, Pair) or row.reason != BEYOND_LIMIT)
        disk.write_rows(out / "answers.jsonl", map(answered, within))
        summary = _setup(bench, pairs, prompts, settings)
        summary |= {"max_image_tokens": hosts[0].max_image_tokens}
        disk.write_json(out / "summary.json", summary | {"models": list(map(asdict, scores))})
    for result in scores:
        say_scores(result)
    say(f"\nEvery reply: {out / 'answers.jsonl'}")
    return scores

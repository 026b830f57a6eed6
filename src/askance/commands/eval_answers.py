"""`eval answers`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from askance import disk
from askance.commands.session import session
from askance.errors import UserError
from askance.evaluation.answers import Marked
from askance.evaluation.intervals import compare, estimate
from askance.pairs import Pair, read_pairs
from askance.questions.prompts import Prompts
from askance.reports.progress import say
from askance.reports.terminal import describe
from askance.results import ModelScores, Score
from askance.runs.marks import stored_marks
from askance.runs.team import Team, recognise
from askance.settings import Settings


def _score(
    pairs: Sequence[Pair], marks: Sequence[Marked], first: Sequence[Marked], rows: Sequence[int]
) -> Score:
    images, right = [pairs[row].view.digest for row in rows], [marks[row].correct for row in rows]
    paired = (
        None if marks is first else compare([first[row].correct for row in rows], right, images)
    )
    return Score(
        len(rows), estimate(right, images), sum(not marks[row].parsed for row in rows), paired
    )


def _whole(model: str, pairs: Sequence[Pair], marks: Sequence[Marked | str]) -> list[Marked]:
    for pair, reason in zip(pairs, marks, strict=True):
        if isinstance(reason, str):
            raise UserError(
                f"{model} cannot be scored without a reply about {pair.view.path}: {reason}. The "
                "other replies are saved: try again, or remove that image's rows."
            )
    return [mark for mark in marks if isinstance(mark, Marked)]


def _others(names: Sequence[str], marks: Sequence[Marked]) -> dict[str, Any]:
    replies = [{"model": name, **asdict(mark)} for name, mark in zip(names, marks, strict=True)]
    return {"others": replies} if replies else {}


def eval_answers(
    bench: Path, out: Path, settings: Settings, models: Sequence[str | None]
) -> list[ModelScores]:
    pairs, prompts = read_pairs(bench, settings.limit), Prompts(settings.prompts)
    team = Team(settings)
    waiting = team.contenders(models)
    names = [host.name for host in waiting]
    budgets = [host.max_image_tokens for host in waiting]
    kinds = defaultdict(list)
    for index, pair in enumerate(pairs):
        if isinstance(kind := pair.row.get("kind"), str):
            kinds[kind].append(index)

    with session(out, ("answers.jsonl", "summary.json"), {"the command": "eval answers"}) as store:
        marks = []
        while waiting:  # Each model is let go before the next is loaded.
            recognise(host := waiting.pop(0), store)
            own = stored_marks(host, team, pairs, prompts, store, "answering")
            marks.append(_whole(host.name, pairs, own))
        scores = [
            ModelScores(
                name,
                tokens,
                _score(pairs, own, marks[0], range(len(pairs))),
                {kind: _score(pairs, own, marks[0], rows) for kind, rows in kinds.items()},
            )
            for name, tokens, own in zip(names, budgets, marks, strict=True)
        ]
        rows = (
            {**pair.row, **asdict(first), **_others(names[1:], others)}
            for pair, first, *others in zip(pairs, *marks, strict=True)
        )
        disk.write_rows(out / "answers.jsonl", rows)
        disk.write_json(out / "summary.json", {"models": [asdict(score) for score in scores]})

    for result in scores:
        say(f"\n{result.model}, at {result.max_image_tokens} tokens an image", "bold")
        for kind, score in {"all rows": result.overall, **result.by_kind}.items():
            accuracy = score.accuracy
            alone = f"{accuracy.mean:.1%} on {score.rows} rows"
            alone += f" (95% interval {accuracy.low:.1%} to {accuracy.high:.1%})"
            said = describe(score.against_first) if score.against_first else alone
            say(f"  {kind}: {said}; {score.unparsed} unparsed")
    say(f"\nEvery reply: {out / 'answers.jsonl'}")
    return scores

"""`check`."""

from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from askance import disk
from askance.commands.session import session
from askance.engines.base import Engine
from askance.engines.hosts import Roles
from askance.errors import UserError
from askance.inputs.pairs import Fault, Pair, by_image, identity, read_rows
from askance.progress import say
from askance.prompts import Prompts
from askance.recipes.recipe import recipe_of
from askance.recipes.records import Claim, Context, Task
from askance.reports.terminal import say_counts, say_self_test
from askance.runs.asking import Brief
from askance.runs.batch import store_each, unstored
from askance.runs.calibration import calibrated, stored_self_test
from askance.runs.roles import RoleHosts
from askance.settings import Settings

SEVERAL = "not checked: it has several images"


async def _judge_image(brief: Brief, models: Roles[Engine], pairs: list[Pair]) -> list[Any]:
    context = brief(models)
    claims = [Claim(pair.question, pair.answer, pair.choices, pair.answers) for pair in pairs]
    found = await recipe_of(context.settings).verify(Task(pairs[0].view, 0, 0), claims, context)
    return [_verdict(candidate.reason, candidate.figures) for candidate in found]


def check(qa: str | Path, out: Path, settings: Settings) -> list[dict[str, Any]]:
    rows = [
        Fault(row.row, str(qa), SEVERAL) if isinstance(row, Pair) and row.more else row
        for row in read_rows(qa, out, settings.limit, settings.image_root, recheck=True)
    ]
    pairs = [row for row in rows if isinstance(row, Pair)]
    if not pairs:
        fault = next(row for row in rows if isinstance(row, Fault))
        raise UserError(f"No row can be checked. {fault.place}: {fault.reason}.")
    settings = settings.model_copy(update={"rewrite": False})
    prompts, roles = Prompts(settings.prompts), RoleHosts(settings)
    checker = roles.role("checker")
    work = {"the command": "check", "the prompts' text": prompts.identity}
    work |= settings.model_dump(mode="json", include={"recipe", "grounding", "checks", "seed"})
    groups = [[pairs[index] for index in group] for group in by_image(pairs)]

    with session(out, ("checked.jsonl", "summary.json"), work, {"model": checker}) as store:
        recipe, failed = recipe_of(settings), {}
        how = recipe.method
        key = {pair: f"verdict {how} {identity([pair])}" for pair in pairs}
        if todo := unstored(([(key[p], p) for p in group] for group in groups), store):
            with roles.workers(Roles.solo(checker)) as workers:
                brief: Brief = partial(Context, settings=settings, prompts=prompts)
                if recipe.self_test:
                    views = sorted((group[0].view for group in groups), key=lambda v: v.digest)
                    brief = calibrated(brief, workers, views, store, key=f"self-test {how}")
                failed = store_each(workers, partial(_judge_image, brief), todo, store, "checking")
        if set(failed) == set(key.values()):
            raise UserError(f"No row could be checked: {next(iter(failed.values()))}.")

        def verdict(row: Pair | Fault) -> Any:
            if isinstance(row, Fault):
                return _verdict(row.reason, {})
            return store.note(key[row]) or _verdict(f"not checked: {failed[key[row]]}", {})

        checked = [{**row.row, **verdict(row)} for row in rows]
        reasons = dict(Counter(row["reason"] for row in checked if not row["kept"]).most_common())
        kept, tested = (
            sum(row["kept"] for row in checked),
            stored_self_test(store, f"self-test {how}"),
        )
        disk.write_rows(out / "checked.jsonl", checked)
        summary = {"model": checker.name, "rows": len(rows), "kept": kept, "rejected": reasons}
        disk.write_json(out / "summary.json", summary | {"self_test": tested and asdict(tested)})

    say(
        f"\nKept {kept} of {len(rows)} rows. A row that was not confirmed may still be right.",
        "bold",
    )
    say_counts(dict(list(reasons.items())[:12]))
    if tested:
        say_self_test(tested)
    say(f"Every row with its verdict: {out / 'checked.jsonl'}", "bold")
    return checked


def _verdict(reason: str | None, figures: dict[str, float]) -> dict[str, Any]:
    return {"kept": reason is None, "reason": reason, "figures": figures}

"""`export`."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import TypeAdapter

from askance import disk
from askance.engines.base import Engine
from askance.engines.hosts import Roles
from askance.errors import UserError
from askance.exports import chats, choices, dataset, sheets
from askance.exports.bundle import Bundle
from askance.facts.probes import Probes
from askance.inputs.pairs import LEFT_OUT, Pair, by_image, read_rows, read_training_pairs, sound
from askance.inputs.rows import run_files
from askance.inputs.summaries import read_summary
from askance.progress import progress, say
from askance.prompts import Prompts
from askance.recipes.recipe import recipe_of
from askance.recipes.records import Context
from askance.results import Summary, Thresholds
from askance.runs.asking import Brief
from askance.runs.calibration import calibrated
from askance.runs.lessons import as_taught, examples_from, has_drills
from askance.runs.roles import RoleHosts
from askance.runs.store import NAME, Store
from askance.seeds import fingerprint
from askance.settings import Settings
from askance.training.examples import Example, to_examples

TRAINERS: dict[str, Callable[[Bundle, Path], None]] = {
    "trl": chats.trl,
    "llama-factory": chats.llama_factory,
    "ms-swift": chats.ms_swift,
    "llava": chats.llava,
}
LAYOUTS = TRAINERS | {"parquet": dataset.parquet, "csv": sheets.spreadsheet}
OUTPUTS = {
    "trl": ("{split}/metadata.jsonl", "{split}/images"),
    "llama-factory": ("{split}.json", "images/{split}", "dataset_info.json"),
    "ms-swift": ("{split}.jsonl", "images/{split}"),
    "llava": ("{split}.json", "images/{split}"),
    "parquet": ("data", "README.md"),
    "csv": ("{split}.csv", "images/{split}"),
    "vlmevalkit": ("test.tsv", "test_mcq.tsv"),
    "model": ("*.safetensors", "*config.json", "tokenizer.json", "*.jinja", "askance.json"),
}
SPLITS = ("train", "test")
MARK = ".askance.export"


@contextmanager
def _destination(out: Path, format: str, source: Path) -> Iterator[None]:
    """Only the same export may be made there again."""
    mark = fingerprint(format, str(source.resolve()))
    again = (out / MARK).exists()
    earlier = (out / MARK).read_text() if again else mark
    if (out / NAME).exists() or earlier != mark or out.resolve() == source.resolve():
        raise UserError(f"{out} holds other results. Choose another --out.")
    # An image that is there already is left as it is, so the copies need not be read again.
    names = [name for name in OUTPUTS[format] if not (again and "images" in name)]
    with disk.owning(out, {name.format(split=s) for name in names for s in SPLITS}, again):
        disk.write_text(out / MARK, [mark])
        yield


def export(run: Path, format: str, out: Path, settings: Settings, drills: bool | None) -> Path:
    if format not in OUTPUTS:
        raise UserError(f"There is no format {format!r}. There are: {', '.join(OUTPUTS)}.")
    if not run.exists():
        raise UserError(f"{run} does not exist. Give the --out folder of `ask` or `evolve`.")
    if drills and format not in TRAINERS:
        raise UserError(f"--drills needs one of these formats: {', '.join(TRAINERS)}.")
    wanted = drills is not False and format in TRAINERS and recipe_of(settings).drills
    drilled = wanted and has_drills(run)
    if drills and not drilled:
        raise UserError(f"--drills needs the grounded recipe, and a run folder with its {NAME}.")
    if format == "model":
        return _export_model(run, out)
    if drilled:
        settings = as_taught(run, settings)
    elif "formats" not in settings.model_fields_set:
        settings = settings.model_copy(update={"formats": "answering"})
    # Embedded images still have their tags, so they are not unpacked into the export.
    with TemporaryDirectory() as scratch:
        bundle = _bundle(run, Path(scratch), settings, drilled, format == "vlmevalkit")
        with _destination(out, format, run):
            if format == "vlmevalkit":
                _export_test(bundle, out, settings, Path(scratch))
            else:
                LAYOUTS[format](bundle, out)
                _discard_emptied(bundle, format, out)
    counts = " and ".join(f"{len(pairs):,} {split} rows" for split, pairs in bundle.splits.items())
    say(f"Wrote {counts}{', with any drills,' * drilled} to {out}.", "bold")
    if run_files(run) and "test" not in bundle.splits:
        say(f"There is no test split, since {run} has no held-out row.", "yellow")
    return out


def _discard_emptied(bundle: Bundle, format: str, out: Path) -> None:
    """A split that an earlier export had may since have lost all its rows in review."""
    for split in set(SPLITS) - set(bundle.splits):
        for name in (name for name in OUTPUTS[format] if "{split}" in name):
            disk.discard(out / name.format(split=split))


def _bundle(run: Path, scratch: Path, settings: Settings, drills: bool, only_test: bool) -> Bundle:
    """A file in place of a run is one split."""
    reading = scratch, settings.limit, settings.image_root
    summary, splits = {}, {}
    if not run_files(run):
        is_test = only_test or run.stem == "test"
        splits["test" if is_test else "train"] = read_training_pairs(run, *reading)
    else:
        summary = read_summary(run, Summary)
        if not only_test and any(file.stat().st_size for file in run_files(run)):
            splits["train"] = read_training_pairs(run, *reading)
        for file in run_files(run, "test.jsonl"):
            rows = read_rows(file, *reading) if file.stat().st_size else []
            if any(isinstance(row, Pair) or row.reason not in LEFT_OUT for row in rows):
                splits["test"] = sound(rows)
    if not splits:
        lacking = "held-out rows; it needs ten images or more" if only_test else "rows"
        raise UserError(f"{run} has no {lacking}.")
    prompts = Prompts(settings.prompts or summary.get("settings", {}).get("prompts"))

    def examples(split: str) -> list[Example]:
        if split == "test":
            return to_examples(splits[split], "answering", prompts)
        if drills:
            return examples_from(run, splits[split], settings, prompts)
        return to_examples(splits[split], settings.formats, prompts)

    return Bundle(splits, examples, prompts, summary)


def _export_model(run: Path, out: Path) -> Path:
    from askance.engines.embedded.sources import locate
    from askance.exports.merged import merge

    if run_files(run) and not (run / "model").is_dir():
        raise UserError(f"{run} holds no model. `evolve` and `train` make one; `ask` does not.")
    source = locate(run / "model" if run_files(run) else run)
    with _destination(out, "model", source.folder):
        merge(source, out)
    say(f"Wrote the merged model to {out}.", "bold")
    return out


def _export_test(bundle: Bundle, out: Path, settings: Settings, scratch: Path) -> None:
    pairs = bundle.splits["test"]
    sheets.vlmevalkit(pairs, out / "test.tsv")
    wrong = {pair: choices.excluded(pair) for pair in pairs}
    if unsettled := [pair for pair in pairs if wrong[pair] is None and not pair.more]:
        wrong |= _checked(unsettled, bundle, settings, scratch)
    made = choices.balanced(pairs, [wrong[pair] or [] for pair in pairs], settings.seed)
    disk.discard(out / "test_mcq.tsv")
    if made:
        sheets.vlmevalkit(made, out / "test_mcq.tsv")
    say(f"{len(made)} of the {len(pairs)} rows have options known to be wrong: test_mcq.tsv.")


async def _deny(brief: Brief, models: Roles[Engine], rows: list[tuple[Pair, list[str]]]) -> Any:
    probes = Probes(rows[0][0].view, brief(models).checker)
    return await asyncio.gather(*(choices.denied(probes, *row) for row in rows))


def _checked(
    pairs: Sequence[Pair], bundle: Bundle, settings: Settings, scratch: Path
) -> dict[Pair, list[str]]:
    """By the run's own checker, at its thresholds, unless another model is named."""
    tested, found = None, dict[Pair, list[str]]()
    if bundle.summary and not (settings.model or settings.server or settings.roles):
        own = bundle.summary["settings"]
        if own["server"] or own["roles"].get("checker", {}).get("server"):
            # A run folder may be someone else's, so no image or key goes to an address in it.
            say("Name the run's --server to have open questions' options checked.", "yellow")
            return found
        name = bundle.summary["rounds"][0]["checked_by"]["name"]
        chosen = {"model": name, "max_image_tokens": own["max_image_tokens"]}
        settings = settings.model_copy(update=chosen)
        tested = bundle.summary["self_test"]
    rivals, roles = choices.Rivals(bundle.splits["test"]), RoleHosts(settings)
    groups = [[(pairs[n], rivals.of(pairs[n])) for n in group] for group in by_image(pairs)]
    brief: Brief = partial(Context, settings=Settings(), prompts=bundle.prompts)

    def done(rows: list[tuple[Pair, list[str]]], denied: list[list[str]]) -> None:
        found.update(zip((pair for pair, _ in rows), denied, strict=True))
        advance()

    with (
        roles.workers(Roles.solo(roles.role("checker"))) as workers,
        progress("checking options", len(groups), "images") as advance,
        closing(Store(scratch)) as store,
    ):
        if tested:
            brief = partial(
                brief, thresholds=TypeAdapter(Thresholds).validate_python(tested["thresholds"])
            )
        else:
            views = list(dict.fromkeys(pair.view for pair in bundle.splits["test"]))
            brief = calibrated(brief, workers, views, store)
        workers.each(partial(_deny, brief), groups, done, lambda *_: advance())
    return found

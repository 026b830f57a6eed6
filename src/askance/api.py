"""The public functions. Each imports its work only when called, so that `--help` is instant."""

import os
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from askance.options import (
    AnswerOptions,
    AskOptions,
    EvolveOptions,
    Images,
    Options,
    QuestionOptions,
    ReviewOptions,
    Several,
    StudyOptions,
    TrainOptions,
    each,
    expanded,
)
from askance.progress import reporting
from askance.results import ModelScores, Preview, QuestionScores, Review, Study, Summary

if TYPE_CHECKING:
    from askance.settings import Settings


def _settings(options: Mapping[str, Any]) -> "Settings":
    """Every function starts here, before the hub client is imported and reads its environment."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from askance.settings import resolve

    return resolve(options)


def _on_terminal[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def reported(*args: P.args, **kwargs: P.kwargs) -> T:
        from askance.reports.console import Terminal

        with reporting(Terminal()):
            return function(*args, **kwargs)

    return reported


def _optional(path: str | Path | None) -> str | None:
    return expanded(path) if path else None


@_on_terminal
def ask(images: Images, out: str | Path, **options: Unpack[AskOptions]) -> Summary:
    """Write one round of checked questions about a folder of images, without training.

    Args:
        images: Folders, files, globs, a list or table of paths, Parquet, or hf:OWNER/NAME.
        out: The run folder. The same command on the same folder resumes.
    """
    settings = _settings(options)
    from askance.commands.run import run

    return run(images, Path(expanded(out)), settings, rounds=None)


@_on_terminal
def preview(images: Images, **options: Unpack[AskOptions]) -> Preview:
    """Try a few images, show their questions, and estimate the time for the whole folder."""
    settings = _settings(options)
    from askance.commands.preview import preview

    return preview(images, settings)


@_on_terminal
def evolve(
    images: Images, out: str | Path, *, rounds: int = 2, **options: Unpack[EvolveOptions]
) -> Summary:
    """Ask, train on what is kept, and ask again with the trained model.

    Args:
        images: Folders, files, globs, a list or table of paths, Parquet, or hf:OWNER/NAME.
        out: The run folder. The same command on the same folder resumes.
        rounds: How many times to go round.
    """
    settings = _settings(options)
    from askance.commands.run import run

    return run(images, Path(expanded(out)), settings, rounds)


@_on_terminal
def check(qa: str | Path, out: str | Path, **options: Unpack[Options]) -> list[dict[str, Any]]:
    """Check each row of a question-answer file against its image.

    Args:
        qa: Rows with image, question and answer: JSON Lines, JSON, CSV, TSV or Parquet.
        out: The folder for checked.jsonl.
    """
    settings = _settings(options)
    from askance.commands.check import check

    return check(expanded(qa), Path(expanded(out)), settings)


@_on_terminal
def train(qa: str | Path, out: str | Path, **options: Unpack[TrainOptions]) -> Path:
    """Train a model to ask and to answer the rows of a question-answer file.

    Args:
        qa: Rows with image, question and answer: JSON Lines, JSON, CSV, TSV or Parquet. Or a
            run folder, whose rows are taught with `evolve`'s drills.
        out: The model folder to write. The same command on the same folder resumes.
    """
    settings = _settings(options)
    from askance.commands.train import train

    return train(expanded(qa), Path(expanded(out)), settings)


@_on_terminal
def eval_answers(
    bench: str | Path, out: str | Path, *, model: Several = (), **options: Unpack[AnswerOptions]
) -> list[ModelScores]:
    """Measure how well models answer a benchmark or a question-answer file.

    Args:
        bench: A question-answer file, a VLMEvalKit TSV, or one of cv-bench, cv-bench-2d,
            cv-bench-3d, spar-bench, spar-bench-tiny, vstar and realworldqa.
        out: The folder for answers.jsonl and summary.json.
        model: Give it several times to compare each model with the first.
    """
    settings = _settings(options)
    from askance.commands.eval_answers import eval_answers

    return eval_answers(expanded(bench), Path(expanded(out)), settings, each(model))


@_on_terminal
def eval_questions(
    images: Images,
    out: str | Path,
    *,
    model: Several = (),
    questions: Several = (),
    ratings: str | Path | None = None,
    **options: Unpack[QuestionOptions],
) -> list[QuestionScores]:
    """Score models' raw questions, five an image, or those in another system's file.

    Args:
        images: Images, as for `ask`, or a file of questions to score.
        out: The folder for questions.jsonl, summary.json and report.html.
        model: Give it several times to compare each model with the first.
        questions: A file of another system's questions about these images. It may be repeated.
        ratings: A file of ratings on the rubric, in place of a judge.
    """
    settings = _settings(options)
    from askance.commands.eval_questions import eval_questions

    return eval_questions(
        images, Path(expanded(out)), settings, each(model), each(questions), _optional(ratings)
    )


@_on_terminal
def study(
    name: Literal["rounds", "formats", "stages", "sources", "questions", "recipes"],
    images: Images,
    out: str | Path,
    *,
    rounds: int = 2,
    eval_images: Images = (),
    eval_limit: int = 100,
    benchmark: Several = (),
    labelled: str | Path | None = None,
    ratings: str | Path | None = None,
    **options: Unpack[StudyOptions],
) -> Study:
    """Reproduce one of the paper's tables.

    Args:
        name: rounds is tables 1 and 8, formats 2, stages 3, sources 4 and questions 5.
        images: The images to train on, as for `ask`.
        out: The folder for NAME.md and NAME.json. Studies in one folder share their work.
        rounds: For `rounds` and `questions`.
        eval_images: The images that raw questions are asked about. By default the held-out ones.
        eval_limit: Use at most this many of them.
        benchmark: As for `eval answers`, or `paper` for its five. It may be repeated.
        labelled: For `sources`: your own question-answer file.
        ratings: A file of ratings on the rubric, in place of a judge.
    """
    _settings(options)
    from askance.commands.study import Plan, study

    plan = Plan(
        name,
        rounds,
        eval_images,
        eval_limit,
        each(benchmark),
        _optional(labelled),
        _optional(ratings),
    )
    return study(
        plan, images, Path(expanded(out)), lambda **changes: _settings({**options, **changes})
    )


@_on_terminal
def review(
    run: str | Path,
    *,
    port: int = 0,
    serve: bool = True,
    ratings: str | Path | None = None,
    drills: bool = False,
    **options: Unpack[ReviewOptions],
) -> Review:
    """Rate, correct and drop rows in a local page, until interrupted.

    Args:
        run: The folder of `ask`, `evolve` or `eval questions`.
        port: On 127.0.0.1. By default any free one.
        serve: With --no-serve, only sum up the review so far.
        ratings: A file of a judge's ratings, to compare the raters with.
        drills: Show the run's drills too.
    """
    settings = _settings(options)
    from askance.commands.review import review

    folder = Path(expanded(run))
    return review(folder, settings, port if serve else None, _optional(ratings), drills)


@_on_terminal
def export(
    run: str | Path,
    out: str | Path,
    *,
    format: Literal[
        "trl", "llama-factory", "ms-swift", "llava", "parquet", "csv", "vlmevalkit", "model"
    ],
    formats: Literal["answering", "asking", "both"] | None = None,
    drills: bool | None = None,
    **options: Unpack[Options],
) -> Path:
    """Write a run's rows, or its model, as another tool reads them.

    Args:
        run: A run folder. A question-answer file or a model folder will do too.
        out: The folder to write. It can be moved to another machine.
        format: Who is to read it. For vlmevalkit, a model checks the wrong options.
        formats: What the trainers' layouts teach. By default answering; with drills, the run's.
        drills: Whether a trainer's layout holds a run's drills too, as it does by default.
    """
    settings = _settings({**options, "formats": formats})
    from askance.commands.export import export

    return export(Path(expanded(run)), format, Path(expanded(out)), settings, drills)

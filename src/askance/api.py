"""The public functions. Each imports its work only when called, so that `--help` is instant."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from askance.options import AskOptions, EvalOptions, EvolveOptions, Options, TrainOptions
from askance.results import ModelScores, Preview, QuestionScores, Summary

if TYPE_CHECKING:
    from askance.settings import Settings


def _settings(options: Mapping[str, Any]) -> "Settings":
    """Every function starts here, before the hub client is imported and reads its environment."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from askance.settings import resolve

    return resolve(options)


def ask(images: str | Path, out: str | Path, **options: Unpack[AskOptions]) -> Summary:
    """Write one round of checked questions about a folder of images, without training.

    Args:
        images: A folder of images. Subfolders are searched too.
        out: The run folder. The same command on the same folder resumes.
    """
    settings = _settings(options)
    from askance.commands.run import run

    return run(Path(images), Path(out), settings, rounds=None)


def preview(images: str | Path, **options: Unpack[AskOptions]) -> Preview:
    """Try a few images, show their questions, and estimate the time for the whole folder."""
    settings = _settings(options)
    from askance.commands.preview import preview

    return preview(Path(images), settings)


def evolve(
    images: str | Path, out: str | Path, *, rounds: int = 2, **options: Unpack[EvolveOptions]
) -> Summary:
    """Ask, train on what is kept, and ask again with the trained model.

    Args:
        images: A folder of images. Subfolders are searched too.
        out: The run folder. The same command on the same folder resumes.
        rounds: How many times to go round.
    """
    settings = _settings(options)
    from askance.commands.run import run

    return run(Path(images), Path(out), settings, rounds)


def check(qa: str | Path, out: str | Path, **options: Unpack[Options]) -> list[dict[str, Any]]:
    """Check each row of a question-answer file against its image.

    Args:
        qa: JSON Lines with image, question and answer.
        out: The folder for checked.jsonl.
    """
    settings = _settings(options)
    from askance.commands.check import check

    return check(Path(qa), Path(out), settings)


def train(qa: str | Path, out: str | Path, **options: Unpack[TrainOptions]) -> Path:
    """Train a model to ask and to answer the rows of a question-answer file.

    Args:
        qa: JSON Lines with image, question and answer.
        out: The model folder to write. The same command on the same folder resumes.
    """
    settings = _settings(options)
    from askance.commands.train import train

    return train(Path(qa), Path(out), settings)


def _models(model: str | Path | Sequence[str | Path], settings: "Settings") -> list[str | None]:
    named = [model] if isinstance(model, str | Path) else model
    return [str(name) for name in named] or [settings.model]


def eval_answers(
    bench: str | Path,
    out: str | Path,
    *,
    model: Sequence[str | Path] | Path = (),
    **options: Unpack[EvalOptions],
) -> list[ModelScores]:
    """Measure how well models answer the rows of a question-answer file.

    Args:
        bench: JSON Lines with image, question and answer.
        out: The folder for answers.jsonl and summary.json.
        model: Give it several times to compare each model with the first.
    """
    settings = _settings(options)
    from askance.commands.eval_answers import eval_answers

    return eval_answers(Path(bench), Path(out), settings, _models(model, settings))


def eval_questions(
    images: str | Path,
    out: str | Path,
    *,
    model: Sequence[str | Path] | Path = (),
    **options: Unpack[EvalOptions],
) -> list[QuestionScores]:
    """Sample five raw questions an image from each model, and measure their diversity.

    Args:
        images: A folder of images. Subfolders are searched too.
        out: The folder for questions.jsonl, summary.json and report.html.
        model: Give it several times to compare each model with the first.
    """
    settings = _settings(options)
    from askance.commands.eval_questions import eval_questions

    return eval_questions(Path(images), Path(out), settings, _models(model, settings))

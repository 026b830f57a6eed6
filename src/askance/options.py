"""The settings that are also keyword arguments and flags. `settings.Settings` has them all."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from cyclopts import Parameter

Several = Sequence[str | Path] | Path
"""One or more. A str is one."""
Images = Several


def expanded(name: str | Path) -> str:
    """With `~` as a shell reads it. Unlike a `Path`, it leaves a served name or a glob as it is."""
    return os.path.expanduser(name)  # noqa: PTH111


def each(named: Several) -> list[str]:
    return list(map(expanded, [named] if isinstance(named, str | Path) else named))


class CommonOptions(TypedDict, total=False):
    seed: Annotated[
        int, Parameter(help="Sets the order of the images and every sample. By default 0.")
    ]
    limit: Annotated[int, Parameter(help="Use at most this many images.")]
    max_image_tokens: Annotated[
        int,
        Parameter(
            help="The pixel budget for asking, training and evaluation. By default 1,024; for "
            "SmolVLM one tile; for a model that askance trained, its own; on a public benchmark, "
            "its usual one."
        ),
    ]
    image_root: Annotated[
        str | Path, Parameter(help="Where a table's relative image paths start, if not beside it.")
    ]
    config: Annotated[str | Path, Parameter(help="A TOML file of settings. Flags take precedence.")]


class EvalOptions(CommonOptions, total=False):
    server: Annotated[
        str,
        Parameter(
            help="An OpenAI-compatible base URL; --model is then the served name. The key, if "
            "any, comes from OPENAI_API_KEY."
        ),
    ]
    probe: Annotated[
        bool, Parameter(help="Test what the server can do before starting. On by default.")
    ]
    concurrency: Annotated[int, Parameter(help="Requests in flight to the server. By default 128.")]
    ray: Annotated[
        str, Parameter(help="A Ray cluster's address, or local for all the GPUs of this machine.")
    ]
    workers: Annotated[
        int, Parameter(help="Ray workers, each with one model. By default one for each GPU.")
    ]


class AnswerOptions(EvalOptions, total=False):
    runs: Annotated[int, Parameter(help="Ask each benchmark question this often, and average.")]


class JudgeOptions(TypedDict, total=False):
    judge: Annotated[
        str | Path,
        Parameter(help="The model that rates questions on the rubric, once it has passed an exam."),
    ]
    judge_server: Annotated[
        str,
        Parameter(help="The judge's OpenAI-compatible base URL. Its key comes from JUDGE_API_KEY."),
    ]


class QuestionOptions(EvalOptions, JudgeOptions, total=False):
    embedder: Annotated[
        str | Path,
        Parameter(
            help="The sentence model for diversity. By default Qwen3-Embedding on a GPU that "
            "holds it, otherwise all-MiniLM-L6-v2."
        ),
    ]


class ReviewOptions(JudgeOptions, total=False):
    config: Annotated[str | Path, Parameter(help="A TOML file that names the judge.")]


class ModelOptions(CommonOptions, total=False):
    model: Annotated[
        str | Path,
        Parameter(
            help="A hub id, a local folder, or a model folder that askance wrote. By default "
            "Qwen3-VL-4B on a GPU that holds it, otherwise SmolVLM-500M."
        ),
    ]
    recipe: Annotated[
        Literal["grounded", "paper"],
        Parameter(
            help="grounded (the default) measures each claim; paper is the published method."
        ),
    ]


class Options(ModelOptions, EvalOptions, total=False):
    pass


class AskOptions(Options, total=False):
    pairs: Annotated[
        int, Parameter(help="The most questions to keep in a round, spread evenly over the images.")
    ]
    per_image: Annotated[
        int, Parameter(help="The most questions to keep for one image in a round.")
    ]
    focus: Annotated[
        str,
        Parameter(
            help='What the questions should be about, such as "stock levels and price labels".'
        ),
    ]
    examples: Annotated[
        str | Path,
        Parameter(help="A question-answer file whose questions show the kind that you want."),
    ]
    boxes: Annotated[
        str | Path, Parameter(help="Your own COCO or YOLO boxes, which outrank the model.")
    ]
    complete: Annotated[
        Sequence[str],
        Parameter(help="A class whose every instance has a box, or all. It may be repeated."),
    ]
    names: Annotated[
        Sequence[str], Parameter(help="Your own name for a thing to look for. It may be repeated.")
    ]
    collages: Annotated[
        int,
        Parameter(
            help="How many collages each round drills on. By default two for each photo, up to "
            "300. With 0, no skill is tested or drilled on them."
        ),
    ]
    held_out: Annotated[
        float,
        Parameter(help="The share of images whose questions become a test set. By default 0.1."),
    ]
    split: Annotated[
        Literal["scene", "subfolder"],
        Parameter(
            help="What stays on one side of that split: near-duplicates (the default), or whole "
            "subfolders."
        ),
    ]
    without_missing: Annotated[
        bool, Parameter(help="Resume a run whose images are partly gone, without their rows.")
    ]
    rewrite: Annotated[
        bool, Parameter(help="Rewrite proposals into harder questions. On by default.")
    ]
    filter: Annotated[bool, Parameter(help="Run the recipe's checks. On by default.")]


class TrainOptions(ModelOptions, total=False):
    formats: Annotated[
        Literal["both", "asking", "answering"], Parameter(help="What to teach. By default both.")
    ]
    tuning: Annotated[
        Literal["lora", "full"],
        Parameter(help="An adapter (the default), or all the language model's weights."),
    ]
    epochs: Annotated[int, Parameter(help="Passes over the pairs.")]
    learning_rate: Annotated[float, Parameter(help="The peak of a cosine schedule with warm-up.")]
    processes: Annotated[
        int, Parameter(help="Train on this many GPUs of this machine. The updates stay the same.")
    ]


class LoopOptions(AskOptions, TrainOptions, total=False):
    weights: Annotated[
        str | Path,
        Parameter(help="With --server: the served model's weights, if its name is no hub id."),
    ]
    take_turns: Annotated[
        bool, Parameter(help="With --server: put vLLM to sleep while training on its GPU.")
    ]


class EvolveOptions(LoopOptions, total=False):
    benchmark: Annotated[
        str | Path,
        Parameter(
            help="A labelled file or a benchmark that each round's model must not do worse on."
        ),
    ]


class StudyOptions(LoopOptions, AnswerOptions, QuestionOptions, total=False):
    teacher: Annotated[
        str | Path,
        Parameter(help="For `questions`: the outside model that answers. By default the judge."),
    ]
    teacher_server: Annotated[
        str, Parameter(help="The teacher's base URL. Its key comes from TEACHER_API_KEY.")
    ]

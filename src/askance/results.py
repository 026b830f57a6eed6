"""What the public functions return. Each summary.json holds the same fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    rows: int
    before: float
    after: float
    difference: Estimate
    fell: bool = False
    """Whether the gate's sign-flip test found a loss, as it can where the interval is too wide."""
    allowance: float = 0.0
    """The part of a gain that the gate does not count: what lifts a skill up to chance, what a new
    bias wins, and what was won on rows where the earlier reply could not be read."""

    @property
    def unearned(self) -> float:
        return max(0, min(self.allowance, self.difference.mean))

    @property
    def verdict(self) -> Literal["better", "worse", "undecided"]:
        if self.difference.high < 0 or self.fell:
            return "worse"
        return "better" if self.difference.low > self.allowance else "undecided"


def overall(comparisons: Mapping[str, Comparison]) -> Literal["better", "worse", "undecided"]:
    """Worse on any exam is worse. Where there are labels from outside, only they can say better."""
    if any(result.verdict == "worse" for result in comparisons.values()):
        return "worse"
    deciding = comparisons.get("benchmark") or comparisons.get("agreement")
    return deciding.verdict if deciding else "undecided"


@dataclass(frozen=True)
class Thresholds:
    """How to read one model's confidence. The defaults suit SmolVLM; the self-test sets them."""

    centre: float = -0.5
    """The log-odds halfway between things that are there and things that are not."""
    unit: float = 1.0
    """A fourteenth of the distance between those two."""
    instrument: Literal["crops", "attention", "drawn"] = "crops"
    """What places a thing. The crops check the other two."""
    heads: tuple[tuple[int, int], ...] = ()
    """The layers and heads whose attention follows a name."""
    convention: str = ""
    """In which the model draws its boxes."""
    writes_programs: bool = False
    """Whether it can turn a question into a program, and so be trusted with free questions."""
    dropped: tuple[str, ...] = ()
    """Skills that this model cannot verify."""
    bars: dict[str, float] = field(default_factory=dict)
    """In a run of version 0.1, the margin that each kind of answer needed, where more than 1."""


@dataclass
class Tokens:
    read: int = 0
    """Of whole prompts, images included, whether or not they came from a cache."""
    written: int = 0
    seconds: float = field(default=0, compare=False)
    """The model's time. In a round's figures, the stage's share of the round's."""

    def add(self, other: "Tokens") -> None:
        self.read += other.read
        self.written += other.written
        self.seconds += other.seconds


@dataclass(frozen=True)
class Tally:
    through: int
    total: int

    def __str__(self) -> str:
        if not self.total:
            return "untested, since none could be planted"
        return f"{self.through} of {self.total} got through"


@dataclass(frozen=True)
class SelfTest:
    thresholds: Thresholds
    images: int
    """In the second lot, which set no threshold."""
    planted: dict[str, Tally]
    seconds: float = field(default=0, compare=False)


@dataclass(frozen=True, kw_only=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Weights:
    name: str
    """A hub id, an absolute path, a folder inside the run, or a served name."""
    identity: str


@dataclass(frozen=True, kw_only=True)
class Trained:
    """A round's model: where it came from and how it compares with that."""

    model: Weights
    trained_from: Weights
    pairs: int
    verdict: Literal["better", "worse", "undecided"]
    comparisons: dict[str, Comparison]
    """Accuracy on held-out `collages`, `agreement` with held-out checked answers, and accuracy on
    the `benchmark`, if there is one."""
    against_base: dict[str, Comparison]
    """The same against M0."""
    seconds: dict[str, float] = field(compare=False)
    """Of `training` and the `gate`, in the invocation that finished them."""
    skills: dict[str, dict[str, Comparison]] = field(default_factory=dict)
    """The `comparisons`, by kind of question."""


@dataclass(frozen=True, kw_only=True)
class Round:
    number: int
    proposed_by: Weights
    rewritten_by: Weights
    answered_by: Weights
    checked_by: Weights
    images: int
    """Those with a quota. Held-out images are asked about in round 1 only."""
    proposed: int
    kept: int
    """Rows in questions.jsonl."""
    test: int
    """Rows in test.jsonl."""
    rejected: dict[str, int]
    """By reason, the most frequent first."""
    kinds: dict[str, int]
    repeat_rate: float
    difficulty: float | None
    """The mean over the kept rows, in the grounded recipe."""
    seconds: float
    """Spent on asking, over all invocations."""
    tokens: dict[str, Tokens]
    """By stage."""
    samples: list[dict[str, str]]
    drills: dict[str, int] = field(default_factory=dict)
    """Rows in drills.jsonl, by source."""
    skills: dict[str, float] = field(default_factory=dict)
    """The share of each that the best model so far got right, on collages."""
    trained: Trained | None = None


@dataclass(frozen=True, kw_only=True)
class Summary:
    model: Weights
    settings: dict[str, Any]
    images_used: int
    images_held_out: int
    images_asked: int
    """Sent to a model for new questions by this invocation."""
    skipped: list[Skipped]
    self_test: SelfTest | None
    rounds: list[Round]
    best: Weights | None
    """The model that `model/` holds. None after `ask`."""
    notes: list[str]


@dataclass(frozen=True)
class Preview:
    rows: list[dict[str, str]]
    images: int
    """How many the whole run would ask about."""
    estimated_seconds: float


@dataclass(frozen=True)
class Score:
    rows: int
    accuracy: Estimate
    unparsed: int
    """Over all the runs."""
    against_first: Comparison | None
    """Paired, row by row, with the first model named."""
    runs: list[float]
    """The accuracy in each."""


@dataclass(frozen=True)
class ModelScores:
    model: str
    max_image_tokens: int
    overall: Score
    by_kind: dict[str, Score]
    """By the rows' own `kind`, `task` or `category`, and by a benchmark's parts."""


@dataclass(frozen=True, kw_only=True)
class QuestionScores:
    """Means by image and then over images, from 0 to 1. None is a figure that could not be had."""

    model: str
    questions: int
    rated: int
    rubric: dict[str, Estimate] | None
    diversity: Estimate | None
    average: Estimate | None
    """Of the four rubric lines and diversity."""
    well_formed: Estimate
    """The share that is one plain question. It says nothing of whether it fits the image."""
    passes: Estimate | None
    needs_image: Estimate | None
    """Of the questions that got an answer, those that the checker misses without the image."""
    solved: Estimate | None
    """On those that pass, the unaided checker's probability of the answer. Lower is harder."""
    distinct: float
    against_first: dict[str, Comparison]
    """For each figure, paired by image with the first model named."""


@dataclass(frozen=True)
class Exam:
    passed: bool
    marks: dict[str, float]


@dataclass(frozen=True)
class Judgement:
    name: str | None
    """Of the judge, or of the file of ratings."""
    exam: Exam | None
    note: str | None
    """Why ratings are missing, and how to get them."""


@dataclass(frozen=True, kw_only=True)
class QuestionSummary:
    images_used: int
    skipped: list[Skipped]
    embedder: str
    checker: str
    judge: Judgement
    models: list[QuestionScores]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Arm:
    name: str
    model: str | None
    """None if there was nothing to train on."""
    pairs: int
    questions: QuestionScores | None
    benchmarks: dict[str, Score]
    answers: Score | None
    """The mean over the benchmarks."""


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    title: str
    setup: dict[str, str]
    arms: list[Arm]
    notes: list[str]


@dataclass(frozen=True)
class Agreement:
    questions: int
    spearman: float | None
    """None for fewer than three questions, or where either side gave them all one level."""


@dataclass(frozen=True, kw_only=True)
class Review:
    rows: int
    raters: dict[str, int]
    """How many rows each has seen."""
    verdicts: dict[str, int]
    right: Estimate | None
    """The share accepted as they stood."""
    judge: dict[str, Agreement]
    """Between the raters' mean and the judge, on each line."""

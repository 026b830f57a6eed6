"""What the public functions return. Each summary.json holds the same fields."""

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

    @property
    def verdict(self) -> Literal["better", "worse", "undecided"]:
        if self.difference.high < 0:
            return "worse"
        return "better" if self.difference.low > 0 else "undecided"


@dataclass(frozen=True)
class Thresholds:
    """How to read one model's confidence. The defaults suit SmolVLM; the self-test sets them."""

    centre: float = -0.5
    """The log-odds halfway between things that are there and things that are not."""
    unit: float = 1.0
    """A fourteenth of the distance between those two."""
    bars: dict[str, float] = field(default_factory=dict)
    """The margin that each kind of answer needs, where that is more than 1."""
    dropped: tuple[str, ...] = ()
    """Kinds that this model cannot verify."""
    rewrites_unaided: bool = True
    """Whether it is worth asking for a rewrite before forcing one's opening words."""


@dataclass
class Tokens:
    read: int = 0
    """Of whole prompts, images included, whether or not they came from a cache."""
    written: int = 0

    def add(self, other: "Tokens") -> None:
        self.read += other.read
        self.written += other.written


@dataclass(frozen=True)
class Tally:
    through: int
    total: int


@dataclass(frozen=True)
class SelfTest:
    thresholds: Thresholds
    images: int
    """In the second lot, which set no threshold."""
    planted: dict[str, Tally]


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
    """`agreement` with held-out checked answers; accuracy on the `benchmark`, if there is one."""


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
    seconds: float
    """Spent on asking, over all invocations."""
    tokens: dict[str, Tokens]
    """By stage."""
    samples: list[dict[str, str]]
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
    against_first: Comparison | None
    """Paired, row by row, with the first model named."""


@dataclass(frozen=True)
class ModelScores:
    model: str
    max_image_tokens: int
    overall: Score
    by_kind: dict[str, Score]
    """By the rows' own `kind`, where they have one."""


@dataclass(frozen=True)
class QuestionScores:
    model: str
    well_formed: Estimate
    """The share that is one plain question. It says nothing of whether it fits the image."""
    distinct: float
    diversity: Estimate
    diversity_against_first: Comparison | None
    rubric: dict[str, Estimate] | None
    """From 0 to 1 on each line, if the config file names a judge."""

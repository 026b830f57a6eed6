"""What flows through the method."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from random import Random
from typing import Protocol

from askance.engines.base import Engine
from askance.engines.hosts import DEFAULT_IMAGE_TOKENS, Roles
from askance.facts.probes import Checker
from askance.facts.records import Facts, Group, Medium
from askance.images.views import Box, View
from askance.programs.steps import Program
from askance.prompts import Prompts
from askance.recipes.bank import Bank
from askance.results import Thresholds, Tokens
from askance.settings import Settings

MASTERED = 0.9
"""The share of a skill's questions that a model gets right once it needs no more practice."""


@dataclass(frozen=True)
class Scene:
    """What M0 saw in an image. M0 is frozen, so this serves every round, and only grows."""

    facts: tuple[str, ...] = ()
    """In words."""
    medium: Medium = "photo"
    caption: str = ""
    measured: Facts = field(default_factory=Facts)


@dataclass(frozen=True)
class Candidate:
    question: str
    answer: str = ""
    kind: str = "other"
    proposal: str = ""
    proposal_answer: str = ""
    figures: dict[str, float] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    """How it came about. Each is a key of the row."""
    reason: str | None = None
    depth: int | None = None
    program: Program | None = None
    facts: tuple[str, ...] = ()
    """Those that the program's answer rests on, in order."""
    evidence: tuple[Box, ...] = ()
    wrong: tuple[str, ...] = ()

    @property
    def grounds(self) -> list[str]:
        """In words, all that it rests on: the things that it names, and those that it does not."""
        return [*sorted(self.program.names if self.program else ()), *self.facts]

    def rejected(self, reason: str) -> "Candidate":
        return replace(self, reason=reason)

    def noted(self, **notes: str) -> "Candidate":
        return replace(self, notes=self.notes | notes)

    def measured(self, **figures: float) -> "Candidate":
        rounded = {name: round(figure, 3) for name, figure in figures.items()}
        return replace(self, figures=self.figures | rounded)


@dataclass(frozen=True)
class Findings:
    scene: Scene
    candidates: list[Candidate]
    tokens: dict[str, Tokens] = field(default_factory=dict)
    """By stage."""


@dataclass(frozen=True)
class Asked:
    """An image's candidates in one round, after selection."""

    view: View
    held_out: bool
    scene: Scene
    candidates: list[Candidate]
    tokens: dict[str, Tokens] = field(default_factory=dict)

    @property
    def kept(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.reason is None]


@dataclass(frozen=True)
class Context:
    """What all the images of a wave share."""

    models: Roles[Engine]
    """The proposer is Mt and the others are M0, unless the user names other models."""
    settings: Settings
    prompts: Prompts
    thresholds: Thresholds = field(default_factory=Thresholds)
    examples: tuple[str, ...] = ()
    """The user's own questions."""
    bank: Bank = field(default_factory=Bank)
    common: frozenset[str] = frozenset()
    """Questions that too many images have had. Like the bank, as they stood before this wave."""
    skills: Mapping[str, float] = field(default_factory=dict)
    """From the second round on, the share of each that the best model gets right."""

    @property
    def checker(self) -> Checker:
        own = self.settings.roles.get("checker")
        tokens = (own and own.max_image_tokens) or self.settings.max_image_tokens
        return Checker(
            self.models.checker, self.prompts, self.thresholds, tokens or DEFAULT_IMAGE_TOKENS
        )


@dataclass(frozen=True)
class Task:
    view: View
    round: int
    quota: int
    scene: Scene | None = None
    """From the latest earlier round, if there was one."""
    earlier: tuple[Candidate, ...] = ()
    """What those rounds kept for this image."""
    labels: tuple[Group, ...] = ()
    """The user's own boxes."""


@dataclass(frozen=True)
class Claim:
    """Someone else's row, for `check`."""

    question: str
    answer: str
    choices: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Turn:
    """One attempt at a question, as a stage sees it."""

    number: int
    random: Random
    """Seeded by the image, the round, the stage and the turn."""
    refused: Set[str]
    """The questions, normalised, that an earlier batch tried or that selection would drop."""


class Stages(Protocol):
    """A recipe's work on one image. Each stage is over for a whole batch before the next begins."""

    @property
    def scene(self) -> Scene: ...

    @property
    def exhausted(self) -> bool:
        """Whether further proposals are of no use."""

    async def look(self, seed: int) -> None: ...

    async def propose(self, candidate: Candidate, turn: Turn) -> Candidate: ...

    async def rewrite(self, candidate: Candidate, turn: Turn) -> Candidate: ...

    async def answer(self, candidate: Candidate, turn: Turn) -> Candidate:
        """In place of `check`, when the filter is off."""

    async def check(self, candidate: Candidate, turn: Turn) -> Candidate: ...

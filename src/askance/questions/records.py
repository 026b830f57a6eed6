"""What flows through the method."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random
from typing import Literal

from askance.engines.base import Engine
from askance.images.views import View
from askance.questions.bank import Bank
from askance.questions.prompts import Prompts
from askance.results import Thresholds
from askance.settings import Settings

Medium = Literal["photo", "chart", "document", "screenshot"]


@dataclass(frozen=True)
class Scene:
    """What M0 saw in an image. M0 is frozen, so this serves every round."""

    facts: tuple[str, ...] = ()
    medium: Medium = "photo"
    caption: str = ""
    things: tuple[str, ...] = ()
    """Confirmed to be there, in the singular."""
    absent: tuple[str, ...] = ()
    """Would fit the scene, and confirmed not to be there."""
    places: dict[str, float] = field(default_factory=dict)
    """For things that are there once, how much more each is in the right half than the left."""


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

    def rejected(self, reason: str) -> "Candidate":
        return replace(self, reason=reason)

    def noted(self, **notes: str) -> "Candidate":
        return replace(self, notes=self.notes | notes)


@dataclass(frozen=True)
class Findings:
    scene: Scene
    candidates: list[Candidate]


@dataclass(frozen=True)
class Context:
    """What all the images of a round share."""

    base: Engine
    """M0."""
    proposer: Engine
    """Mt."""
    settings: Settings
    prompts: Prompts
    thresholds: Thresholds = field(default_factory=Thresholds)
    examples: tuple[str, ...] = ()
    """The user's own questions."""


@dataclass(frozen=True)
class Task:
    view: View
    round: int
    quota: int
    scene: Scene | None
    """From an earlier round, if there was one."""
    bank: Bank
    objection: Callable[[Candidate], str | None]
    """Why selection would drop a candidate, as things stood before this wave."""


@dataclass(frozen=True)
class Turn:
    """One attempt at a question, as a stage sees it."""

    scene: Scene
    number: int
    random: Random
    """Seeded by the image, the round, the stage and the turn."""
    is_repeat: Callable[[str], bool]
    """Whether a question was tried in an earlier batch, or selection would drop it."""

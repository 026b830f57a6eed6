"""What flows through the method."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random
from typing import Literal

from askance.engines.base import Engine
from askance.engines.hosts import Roles
from askance.images.views import View
from askance.questions.bank import Bank
from askance.questions.prompts import Prompts
from askance.results import Thresholds, Tokens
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
    tokens: dict[str, Tokens] = field(default_factory=dict)
    """By stage."""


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


@dataclass(frozen=True)
class Task:
    view: View
    round: int
    quota: int
    scene: Scene | None = None
    """From an earlier round, if there was one."""
    taken: frozenset[str] = frozenset()
    """Questions kept for this image in earlier rounds, normalised."""


@dataclass(frozen=True)
class Turn:
    """One attempt at a question, as a stage sees it."""

    scene: Scene
    number: int
    random: Random
    """Seeded by the image, the round, the stage and the turn."""
    is_repeat: Callable[[str], bool]
    """Whether a question was tried in an earlier batch, or selection would drop it."""

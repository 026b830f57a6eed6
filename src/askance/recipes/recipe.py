"""A recipe is one object. Nothing outside it asks which one is running."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from askance.images.views import View
from askance.prompts import BUILT_IN
from askance.recipes.grounded import selftest
from askance.recipes.grounded import stages as grounded
from askance.recipes.grounded.verify import verify_claims
from askance.recipes.paper import stages as paper
from askance.recipes.records import Candidate, Claim, Context, Stages, Task
from askance.results import SelfTest, Thresholds
from askance.seeds import fingerprint
from askance.settings import Settings


@dataclass(frozen=True)
class Recipe:
    stages: Callable[[Task, Context], Stages]
    verify: Callable[[Task, Sequence[Claim], Context], Awaitable[list[Candidate]]]
    """`check`, on one image's rows."""
    self_test: Callable[[Sequence[View], Context], SelfTest] | None
    """A recipe that has one reads log-probabilities."""
    calibrate: Callable[[Sequence[View], Context], Thresholds]
    """The self-test's first half, for a preview."""
    banks: bool
    """Whether its rewrites draw on the questions kept for other images."""
    drills: bool
    """Whether training adds practice on the measured facts."""
    prompts: tuple[str, ...]
    """How the names of those that it uses begin."""
    revision: int
    """Raise it with any change to the code that alters what is found for an image."""
    unrecorded: str = ""
    """Its method in the release that did not write it down."""

    @property
    def method(self) -> str:
        """What its built-in prompts and checks are known by."""
        files = (file for file in BUILT_IN.glob("*.txt") if file.name.startswith(self.prompts))
        return fingerprint(self.revision, {f.stem: f.read_text("utf-8").strip() for f in files})


GROUNDED = Recipe(
    stages=grounded.GroundedStages,
    verify=verify_claims,
    self_test=selftest.self_test,
    calibrate=selftest.thresholds_for,
    banks=False,
    drills=True,
    prompts=("answer", "steer-", "ask", "look-", "probe-", "program-", "rewrite"),
    revision=6,
)
PAPER = Recipe(
    stages=paper.PaperStages,
    verify=paper.review_claims,
    self_test=None,
    calibrate=lambda views, context: context.thresholds,
    banks=True,
    drills=False,
    prompts=("answer", "steer-", "paper-"),
    revision=1,
    unrecorded="9b467f4fe36f9c334eaf6df847800efb",
)
BY_GROUNDING = {"measured": GROUNDED, "stated": PAPER}


def recipe_of(settings: Settings) -> Recipe:
    return BY_GROUNDING[settings.grounding]

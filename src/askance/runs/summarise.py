"""From a round's results to its figures, and to what the user should be told about them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from askance.engines.hosts import Roles
from askance.recipes.grounded.stages import NOTHING_LEFT
from askance.recipes.select import COMMON, REPEAT
from askance.results import Round, Tokens, Weights
from askance.runs.asking import Results
from askance.runs.split import Split
from askance.settings import Settings

SAMPLES = 4
DREGS = 0.05
"""Of the first round's rows."""


def summarise(number: int, results: Results, by: Roles[Weights], seconds: float) -> Round:
    reasons: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    tokens: dict[str, Tokens] = defaultdict(Tokens)
    test, samples, levels = 0, list[dict[str, str]](), list[float]()
    for index, asked in enumerate(results):
        kept = asked.kept
        reasons.update(candidate.reason for candidate in asked.candidates if candidate.reason)
        kinds.update(candidate.kind for candidate in kept)
        levels += (c.figures["difficulty"] for c in kept if "difficulty" in c.figures)
        test += len(kept) * asked.held_out
        for stage, used in asked.tokens.items():
            tokens[stage].add(used)
        if kept and len(samples) < SAMPLES:
            row = kept[index % len(kept)]
            samples.append(
                {"image": asked.view.path.name, "question": row.question, "answer": row.answer}
            )
    proposed = reasons.total() + kinds.total()
    busy = sum(used.seconds for used in tokens.values()) or 1
    for used in tokens.values():  # Requests overlap, so their times add up to more.
        used.seconds = round(seconds * used.seconds / busy, 1)
    return Round(
        number=number,
        proposed_by=by.proposer,
        rewritten_by=by.rewriter,
        answered_by=by.answerer,
        checked_by=by.checker,
        images=len(results),
        proposed=proposed,
        kept=kinds.total() - test,
        test=test,
        rejected=dict(reasons.most_common()),
        kinds=dict(kinds.most_common()),
        repeat_rate=(reasons[REPEAT] + reasons[COMMON]) / max(1, proposed),
        difficulty=round(fmean(levels), 3) if levels else None,
        seconds=round(seconds, 1),
        tokens=dict(tokens),
        samples=samples,
    )


def is_exhausted(round: Round, first: Round) -> bool:
    """Whether a later round found next to nothing that an earlier one had not asked."""
    spent = NOTHING_LEFT in round.rejected or round.repeat_rate > 0.5
    return round.number > 1 and round.kept <= DREGS * first.kept and spent


def why_nothing(round: Round) -> str:
    reason = next(iter(round.rejected), "none")
    return (
        f"Round {round.number} kept no question to train on. The commonest reason was "
        f'"{reason}" ({round.rejected.get(reason, 0)} of {round.proposed}); report.html and '
        "rejected.jsonl show each one. Try more images, a larger --model or a higher "
        "--max-image-tokens."
    )


def notes(
    rounds: Sequence[Round], settings: Settings, split: Split, untaught: int
) -> Iterator[str]:
    images = len(split.views)
    if untaught:
        yield (
            f"{untaught} rows were dropped or corrected after training began. For a model that "
            "never saw the old ones, run `askance train` on this folder."
        )
    if settings.pairs and settings.pairs < images:
        yield f"A budget of {settings.pairs} pairs covers only a sample of the {images} images."
    elif settings.pairs and settings.pairs > images * settings.per_image:
        yield (
            f"At {settings.per_image} an image, {images} images cannot fill the budget of "
            f"{settings.pairs:,} pairs. Add images, or raise --per-image."
        )
    for round in rounds:
        if is_exhausted(round, rounds[0]):
            yield (
                f"The folder is exhausted: round {round.number} found {round.kept} new rows, so "
                "the run ends there. Add images, or start again with --boxes or a larger --model."
            )
        elif not round.kept:
            yield why_nothing(round)
        if round.trained and round.trained.verdict == "worse" and settings.gate:
            yield f"Round {round.number} made the model worse, so its model was set aside."
    if not rounds[0].test:
        why = "no held-out image kept a question" if split.held_out else "no image is held out"
        yield f"The test set is empty: {why}. Add images, or raise --held-out."
    if any(round.trained and not round.trained.comparisons for round in rounds):
        yield "There was no row to examine the model on, so it is untested."

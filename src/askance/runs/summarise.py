"""From a round's results to its figures, and to what the user should be told about them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from askance.questions.select import COMMON, REPEAT
from askance.results import Round, Weights
from askance.runs.asking import Asked
from askance.settings import Settings


def summarise(
    number: int, results: Sequence[Asked], proposer: Weights, base: Weights, seconds: float
) -> Round:
    candidates = [candidate for asked in results for candidate in asked.candidates]
    reasons = Counter(candidate.reason for candidate in candidates if candidate.reason)
    firsts = [
        (asked, asked.kept[index % len(asked.kept)])
        for index, asked in enumerate(results)
        if asked.kept
    ]
    return Round(
        number=number,
        proposed_by=proposer,
        rewritten_by=base,
        checked_by=base,
        images=len(results),
        proposed=len(candidates),
        kept=sum(len(asked.kept) for asked in results if not asked.held_out),
        test=sum(len(asked.kept) for asked in results if asked.held_out),
        rejected=dict(reasons.most_common()),
        kinds=dict(Counter(c.kind for c in candidates if not c.reason).most_common()),
        repeat_rate=(reasons[REPEAT] + reasons[COMMON]) / max(1, len(candidates)),
        seconds=round(seconds, 1),
        samples=[
            {"image": asked.view.path.name, "question": c.question, "answer": c.answer}
            for asked, c in firsts[:4]
        ],
    )


def why_nothing(round: Round) -> str:
    reason = next(iter(round.rejected), "none")
    return (
        f"Round {round.number} kept no question to train on. The commonest reason was "
        f'"{reason}" ({round.rejected.get(reason, 0)} of {round.proposed}); report.html and '
        "rejected.jsonl show each one. Try more images, a larger --model or a higher "
        "--max-image-tokens."
    )


def notes(rounds: Sequence[Round], settings: Settings, images: int) -> Iterator[str]:
    if settings.pairs and settings.pairs < images:
        yield f"A budget of {settings.pairs} pairs covers only a sample of the {images} images."
    elif settings.pairs and settings.pairs > images * settings.per_image:
        yield (
            f"At {settings.per_image} an image, {images} images cannot fill the budget of "
            f"{settings.pairs:,} pairs. Add images, or raise --per-image."
        )
    for round in rounds:
        if not round.kept:
            yield why_nothing(round)
        if round.trained and round.trained.verdict == "worse" and settings.gate:
            yield f"Round {round.number} made the model worse, so its model was set aside."
        if round.trained and not round.trained.comparisons:
            yield f"Round {round.number}'s model is untested: no held-out image has a question."

"""What a review has found so far."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

from scipy.stats import spearmanr

from askance.evaluation.intervals import estimate
from askance.inputs.reviews import Opinion, Reviews
from askance.inputs.tables import RUBRIC
from askance.results import Agreement, Review
from askance.reviewing.rows import Item

Ratings = Mapping[str, Mapping[str, float]]


def sum_up(items: Sequence[Item], reviews: Reviews, judged: Ratings) -> Review:
    seen = [
        (item, list(reviews.by_row[item.id].values()))
        for item in items
        if item.id in reviews.by_row
    ]
    verdicts = [(item, [o.verdict for o in some if o.verdict]) for item, some in seen]
    right = [(fmean(v == "accept" for v in some), item.image) for item, some in verdicts if some]
    return Review(
        rows=len(items),
        raters=dict(Counter(opinion.rater for _, some in seen for opinion in some)),
        verdicts=dict(Counter(verdict for _, some in verdicts for verdict in some)),
        right=estimate([x for x, _ in right], [image for _, image in right]) if right else None,
        judge={line: _agreement(line, seen, judged) for line in RUBRIC},
    )


def _agreement(line: str, seen: Sequence[tuple[Item, list[Opinion]]], judged: Ratings) -> Agreement:
    people, judge = [], []
    for item, opinions in seen:
        levels = [level for opinion in opinions if (level := getattr(opinion, line)) is not None]
        if levels and line in judged.get(item.id, {}):
            people.append(fmean(levels))
            judge.append(judged[item.id][line])
    varied = len(people) > 2 and len(set(people)) > 1 and len(set(judge)) > 1
    return Agreement(len(people), round(float(spearmanr(people, judge)[0]), 3) if varied else None)

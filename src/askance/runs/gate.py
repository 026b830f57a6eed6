"""After training: is the new model better, worse or undecided against the one it came from?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from askance.engines.hosts import Host
from askance.evaluation.accuracy import by_question, credit, row_weights
from askance.evaluation.answers import Marked
from askance.evaluation.intervals import compare, fell
from askance.inputs.pairs import Pair
from askance.progress import say
from askance.prompts import Prompts
from askance.results import Comparison
from askance.runs.roles import RoleHosts
from askance.runs.scores import stored_scores
from askance.runs.store import Store


def compare_models(
    before: Host,
    after: Host,
    exams: Mapping[str, Sequence[Pair]],
    roles: RoleHosts,
    prompts: Prompts,
    store: Store,
) -> dict[str, Comparison]:
    comparisons = {}
    for name, pairs in exams.items():
        marks = [
            stored_scores(host, roles, pairs, prompts, store, f"{name} of {host.name}")
            for host in (before, after)
        ]
        questions, weights, rows = by_question(pairs), row_weights(pairs), []
        for turns in questions:
            old, new = ([m for n in turns if isinstance(m := own[n], Marked)] for own in marks)
            if len(old) == len(new) == len(turns):
                weight = sum(weights[n] for n in turns)
                rows.append((credit(old), credit(new), pairs[turns[0]].view.digest, weight))
        if lost := len(questions) - len(rows):
            say(f"The gate leaves out {lost} rows that got no reply.", "yellow")
        if rows:
            columns = list(zip(*rows, strict=True))
            comparisons[name] = replace(compare(*columns), fell=fell(*columns))
    return comparisons

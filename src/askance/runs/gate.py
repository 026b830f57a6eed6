"""After training: is the new model better, worse or undecided against the one it came from?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from askance.engines.hosts import Host
from askance.evaluation.accuracy import by_question
from askance.evaluation.answers import Marked
from askance.evaluation.gains import gain
from askance.inputs.pairs import Pair
from askance.progress import say
from askance.prompts import Prompts
from askance.results import Comparison
from askance.runs.roles import RoleHosts
from askance.runs.scores import stored_scores
from askance.runs.store import Store

Comparisons = dict[str, Comparison]
MOST_KINDS = 30
"""A benchmark with more has labels of some other sort under that name."""


def compare_models(
    before: Host,
    after: Host,
    exams: Mapping[str, Sequence[Pair]],
    roles: RoleHosts,
    prompts: Prompts,
    store: Store,
) -> tuple[Comparisons, dict[str, Comparisons]]:
    """By exam, and by exam and skill. The earlier model is held to each row's options."""
    whole, skills = Comparisons(), dict[str, Comparisons]()
    for name, pairs in exams.items():
        old, new = (
            stored_scores(host, roles, pairs, prompts, store, f"{name} of {host.name}", held=held)
            for host, held in ((before, True), (after, False))
        )
        rows, lost = [], 0
        for turns in by_question(pairs):
            some = [(pairs[n], old[n], new[n]) for n in turns]
            marked = [
                (p, a, b) for p, a, b in some if isinstance(a, Marked) and isinstance(b, Marked)
            ]
            rows += marked * (len(marked) == len(turns))
            lost += len(marked) < len(turns)
        if lost:
            say(f"The gate leaves out {lost} rows that got no reply.", "yellow")
        if rows:
            kinds = defaultdict(list)
            for row in rows:
                if (kind := row[0].row.get("kind")) and isinstance(kind, str):
                    kinds[kind].append(row)
            whole[name] = gain(*zip(*rows, strict=True))
            if 0 < len(kinds) <= MOST_KINDS:
                skills[name] = {k: gain(*zip(*kinds[k], strict=True)) for k in sorted(kinds)}
    return whole, skills

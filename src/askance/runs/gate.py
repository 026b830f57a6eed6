"""After training: is the new model better, worse or undecided against the one it came from?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from askance.engines.hosts import Host
from askance.evaluation.accuracy import by_question, kind_of
from askance.evaluation.answers import Marked
from askance.evaluation.gains import Replies, gain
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
    """By exam, and by exam and skill."""

    def sit(host: Host, name: str) -> list[Replies | None]:
        where = host, roles, exams[name], prompts, store, f"{name} of {host.name}"
        free = stored_scores(*where)
        held = stored_scores(*where, held=True) if any(p.among for p in exams[name]) else free
        return [
            Replies(one, other) if isinstance(one, Marked) and isinstance(other, Marked) else None
            for one, other in zip(free, held, strict=True)
        ]

    whole, skills = Comparisons(), dict[str, Comparisons]()
    for name, pairs in exams.items():
        old, new, lost = sit(before, name), sit(after, name), 0
        kinds: dict[str, list[tuple[Pair, Replies, Replies]]] = defaultdict(list)
        for turns in by_question(pairs):
            rows = [(pairs[n], a, b) for n in turns if (a := old[n]) and (b := new[n])]
            if len(rows) == len(turns):
                kinds[kind_of(rows[0][0])] += rows
            else:
                lost += 1
        if lost:
            say(f"The gate leaves out {lost} rows that got no reply.", "yellow")
        if kinds:
            whole[name] = gain(*zip(*(row for some in kinds.values() for row in some), strict=True))
        if 0 < len(named := sorted(filter(None, kinds))) <= MOST_KINDS:
            skills[name] = {kind: gain(*zip(*kinds[kind], strict=True)) for kind in named}
    return whole, skills

"""Section 3.2 on programs: from a proposal's things and skill to a program that goes deeper."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, islice
from random import Random

from askance.facts.records import Facts
from askance.programs.drawing import deepen, draw
from askance.programs.evaluation import NoAnswer, Result, evaluate
from askance.programs.geometry import UPRIGHT
from askance.programs.steps import Among, Nearest, Program, Ranked, Related, walk
from askance.recipes.records import MASTERED, Candidate

WEIGHTS = {
    ("attribute", True): 8,
    ("order", True): 4,
    ("side", True): 3,
    ("height", True): 1,
    ("same", True): 1,
    ("count", True): 3,
    ("larger", True): 1,
    ("presence", True): 2,
    ("neighbour", True): 3,
    ("extreme", False): 5,
    ("nearest", False): 5,
    ("between", False): 4,
    ("order", False): 4,
    ("height", False): 1,
    ("larger", False): 1,
    ("more", False): 2,
    ("count", False): 1,
    ("same", False): 0.5,
}
"""By skill, and whether as a chain. One thing's colour or presence takes only a glance, so it is
never drawn."""
MOST_LISTED = 1
"""Chains that begin by listing their candidates. More of them on one image read as contrived."""
SMALL = 0.25
NEED_OUTLINES = "height", "nearest", "between", "count", "more"
TRIED = 12
"""Programs of one sort, before the next sort has its turn."""


class Deepener:
    """Gives one image's programs, no two on the same set of facts."""

    def __init__(
        self,
        earlier: Collection[Candidate],
        wanted: Collection[str],
        scores: Mapping[str, float],
    ) -> None:
        """`earlier` are the rows of other rounds, and `wanted` the skills of the user's own
        examples. `scores` say how well the model does at each skill."""
        self._earlier, self._wanted, self._scores = earlier, wanted, scores
        self._taken = {row.facts for row in earlier}
        self._uses: Counter[str] = Counter()
        self._listed = 0
        self._draws: dict[object, Iterator[Program]] = {}
        """Each goes on from where an earlier turn left it, so none is found barren twice."""

    def claim(self, program: Program, facts: Facts) -> Result | None:
        """The program's result, if it has a sure one that no other row has used the facts of."""
        try:
            result = evaluate(program, facts)
        except NoAnswer:
            return None
        if result.margin < 1 or (key := tuple(sorted(result.facts))) in self._taken:
            return None
        like = (row for row in self._earlier if row.kind == program.skill or result.depth == 1)
        if any(result.facts.issubset(row.facts) for row in like):
            return None  # An earlier round asked this, and more.
        self._taken.add(key)
        self._uses[program.skill] += 1
        self._listed += _lists(program)
        return result

    def options(
        self, proposed: Program | None, about: Sequence[str], facts: Facts, random: Random
    ) -> Iterator[Program]:
        """The best first: the proposal one step deeper, and then other skills on its things."""
        steered = proposed and self._wanted and proposed.skill not in self._wanted
        programs = [] if not proposed or steered or self._uses[proposed.skill] else [proposed]
        deeper = (one for p in programs for one in islice(deepen(p, facts, random), TRIED))
        for program in chain(deeper, self._drawn(proposed, about, facts, random)):
            if program.skill in self._wanted or self._suits(program, facts):
                yield program
        # One thing's side is better than no row, and a small thing takes more finding.
        small = [thing.name for thing in facts.things if thing.box[2] - thing.box[0] < SMALL]
        for named in (small, ()) if not self._uses or "side" in self._wanted else ():
            yield from islice(draw("side", facts, random, named), TRIED)

    def _suits(self, program: Program, facts: Facts) -> bool:
        """Without outlines, only left and right are right often enough, and not to be guessed."""
        if _lists(program) and self._listed >= MOST_LISTED:
            return False
        if all(thing.sized for thing in facts.things) and facts.things:
            return True
        steps = list(walk(*program.things))
        ways = {program.way, *(step.way for step in steps if isinstance(step, Ranked | Related))}
        near = any(isinstance(step, Nearest) for step in steps)
        return ways.isdisjoint(UPRIGHT) and not near and program.skill not in NEED_OUTLINES

    def _drawn(
        self, proposed: Program | None, about: Sequence[str], facts: Facts, random: Random
    ) -> Iterator[Program]:
        sorts = sorted(WEIGHTS, key=lambda sort: random.expovariate(self._weight(sort, proposed)))
        for named in (about, ()) if about else ((),):
            for skill, chained in sorts:
                key = skill, chained, *named, len(facts.groups)
                drawn = self._draws.setdefault(key, draw(skill, facts, random, named, chained))
                yield from islice(drawn, TRIED)

    def _weight(self, sort: tuple[str, bool], proposed: Program | None) -> float:
        skill = sort[0]
        favour = 100 if skill in self._wanted else 4 if proposed and skill == proposed.skill else 1
        return WEIGHTS[sort] * favour * self._need(*sort) * 0.25 ** min(20, self._uses[skill])

    def _need(self, skill: str, chained: bool) -> float:
        """More of what the model gets wrong. What it has mastered comes back as a chain."""
        deeper = 3 if chained and self._earlier else 1
        if (score := self._scores.get(skill)) is None:
            return deeper
        return deeper * (1 + 6 * (1 - score) if score < MASTERED else 1 if chained else 0.02)


def _lists(program: Program) -> bool:
    return any(isinstance(step, Among) for step in walk(*program.things))

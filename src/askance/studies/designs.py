"""The arms of each table. The first arm is the one that the others are compared with."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

from askance.errors import UserError
from askance.inputs.pairs import Pair
from askance.progress import say
from askance.recipes.recipe import recipe_of
from askance.runs.roles import release
from askance.runs.split import resembling
from askance.studies.lab import Contender, Lab
from askance.training.examples import to_examples


def rounds(lab: Lab) -> Iterator[Contender]:
    loop = lab.run(lab.rounds)
    yield lab.base
    for number in range(1, lab.rounds + 1):
        yield lab.after(f"Round {number}", loop, number)


def formats(lab: Lab) -> Iterator[Contender]:
    loop = lab.run()
    lesson = loop.lesson(1)
    yield lab.base
    for name, kind in (("QA only", "answering"), ("QG only", "asking"), ("QA and QG", "both")):
        examples = lesson.examples(kind, loop.prompts, recipe_of(loop.settings).drills)
        yield lab.train(name, examples, len(lesson.rows), formats=kind)


def stages(lab: Lab) -> Iterator[Contender]:
    """Without the filter far more is kept, so those arms get the full one's number of pairs."""
    full = lab.run()
    budget = full.rounds[0].kept + full.rounds[0].test or full.settings.pairs
    yield lab.base
    yield lab.after("Neither", lab.run(rewrite=False, filter=False, pairs=budget))
    yield lab.after("Rewriting", lab.run(filter=False, pairs=budget))
    yield lab.after("Rewriting and filtering", full)


def sources(lab: Lab) -> Iterator[Contender]:
    """Only the pairs themselves are taught, since labelled ones come with no drills."""
    loop = lab.run()
    ours, random = loop.lesson(1).rows, Random(loop.settings.seed)
    tested = [*lab.unseen, *loop.split.side(held_out=True)]
    views = [view for pair in lab.labelled for view in pair.views]
    leaking = resembling(views, tested, lab.examiner.store)
    theirs = [p for p in lab.labelled if leaking.isdisjoint(view.digest for view in p.views)]
    if leaking:
        say(f"Leaving out {len(lab.labelled) - len(theirs)} labelled rows on images of the tests.")
    if not (budget := min(len(ours), len(theirs))):
        raise UserError(f"There are {len(theirs)} labelled rows and {len(ours)} kept: too few.")

    def some(pairs: Sequence[Pair], count: int) -> list[Pair]:
        return [pairs[index] for index in sorted(random.sample(range(len(pairs)), count))]

    theirs, ours = some(theirs, budget), some(ours, budget)
    mixed = some(theirs, budget // 2) + some(ours, budget - budget // 2)
    yield lab.base
    for name, pairs in (("Labelled", theirs), ("Half of each", mixed), ("Self-supervised", ours)):
        yield lab.train(name, to_examples(pairs, loop.settings.formats, loop.prompts), budget)


def questions(lab: Lab) -> Iterator[Contender]:
    """Each image gives both arms as many questions, and one teacher answers them all."""
    loop, examiner = lab.run(lab.rounds), lab.examiner
    last = max((r.number for r in loop.rounds[: lab.rounds] if r.trained), default=1)
    base, improved = lab.base.host, lab.after("", loop, last).host
    if not (base and improved):
        raise UserError(f"The run in {loop.out} kept no question, so there is no improved model.")
    views = loop.asker.rounds[0].side(held_out=False)
    with examiner.roles.training():
        raw = [examiner.questions(host, views) for host in (base, improved)]
    teacher = examiner.roles.teacher
    found = []
    for sets in raw:
        asked = [[q for q in dict.fromkeys(some) if q.endswith("?")] for some in sets]
        answered = zip(views, asked, examiner.answers(teacher, views, asked), strict=True)
        found.append(
            [[Pair(v, q, a) for q, a in zip(*qa, strict=True) if a] for v, *qa in answered]
        )
    release(teacher)
    matched = [list(zip(*image, strict=False)) for image in zip(*found, strict=True)]
    for side, name in enumerate(("Base questions", "Improved questions")):
        pairs = [both[side] for image in matched for both in image]
        examples = to_examples(pairs, "answering", loop.prompts)
        yield lab.train(name, examples, len(pairs), formats="answering")


def recipes(lab: Lab) -> Iterator[Contender]:
    yield lab.base
    for recipe in ("paper", "grounded"):
        yield lab.after(recipe.capitalize(), lab.run(recipe=recipe))


DESIGNS: dict[str, tuple[Callable[[Lab], Iterator[Contender]], str]] = {
    "rounds": (rounds, "Rounds of self-evolution (tables 1 and 8)"),
    "formats": (formats, "Formats of supervision (table 2)"),
    "stages": (stages, "Rewriting and filtering (table 3)"),
    "sources": (sources, "Sources of supervision (table 4)"),
    "questions": (questions, "Better questions as supervision (table 5)"),
    "recipes": (recipes, "The paper's recipe against the grounded one"),
}

"""Programs that are worth asking of an image: sure, with every step needed, and balanced."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from random import Random

from askance.facts.records import Facts
from askance.programs.evaluation import NoAnswer, evaluate
from askance.programs.geometry import AXES
from askance.programs.phrases import phrase
from askance.programs.picking import NothingToPick, Picker
from askance.programs.skills import SKILLS
from askance.programs.skills.skill import Form, Skill
from askance.programs.steps import Among, Find, Program, Ranked, source, walk

_TRIES = 300
_STALL = 30
"""So many tries in a row without a new program show that the facts allow few."""
_MOST_WORDS = 16
"""In the phrases of one program, which leaves room for the sentence around them."""
_OPPOSITES = {"yes": "no", "no": "yes", "same": "different", "different": "same"}


def draw(
    skill: str, facts: Facts, random: Random, about: Collection[str] = (), chain: bool = False
) -> Iterator[Program]:
    """Each names one of `about`, if there are any."""
    chosen = SKILLS[skill]

    def attempt() -> Program:
        weights = [form.weight for form in chosen.forms]
        form = random.choices(chosen.forms, weights)[0]
        picker = Picker(facts, random, about, chain, _telling(chosen, form))
        things = chosen.things(picker, form)
        program = chosen.finish(Program(skill, things, form.way), picker)
        if (chain and not program.is_chain) or (about and program.names.isdisjoint(about)):
            raise NothingToPick
        return program

    return _sound(attempt, facts, random)


def deepen(program: Program, facts: Facts, random: Random) -> Iterator[Program]:
    """Programs with one more step, which are still about all that this one is."""
    skill = SKILLS.get(program.skill)
    if not skill or not (form := skill.form(program)):
        return
    listed = any(isinstance(step, Among) for step in walk(*program.things))

    def attempt() -> Program:
        picker = Picker(facts, random, telling=_telling(skill, form), taken=program.names)
        things = list(program.things)
        at = random.randrange(len(things))
        thing = things[at]
        start = source(thing)
        group = facts.group(start.name) if isinstance(start, Find) else None
        # A condition on one of two sets would hint at which is the smaller, or is there.
        several = group and group.things[1:] and not (skill.of_sets and things[1:])
        if several and isinstance(thing, Find):
            things[at] = picker.condition(thing) if skill.of_sets else picker.described(thing)
        elif several and isinstance(thing, Ranked) and isinstance(thing.of, Find):
            things[at] = replace(thing, of=picker.condition(thing.of))
        elif form.naming:
            things.insert(random.randint(skill.first_option, len(things)), skill.option(picker))
        elif isinstance(thing, Find) and not (at or skill.of_sets or listed):
            things[at] = picker.hidden(thing)
        else:
            raise NothingToPick
        return skill.finish(replace(program, things=tuple(things), way=form.way), picker)

    yield from _sound(attempt, facts, random)


def _telling(skill: Skill, form: Form) -> tuple[str, ...]:
    return (*skill.telling, *AXES.get(form.way, ()))


def _sound(attempt: Callable[[], Program], facts: Facts, random: Random) -> Iterator[Program]:
    """A yes is given only where a like program has a no, and then a coin chooses between them."""
    seen: set[Program] = set()
    waiting: dict[tuple[object, ...], list[Program]] = {}
    latest = 0
    for number in range(_TRIES):
        if number - latest > _STALL:
            return
        try:
            program = attempt()
            if program in seen:
                continue
            seen.add(program)
            latest = number
            result = evaluate(program, facts)
        except (NothingToPick, NoAnswer):
            continue
        length = sum(len(phrase(thing).split()) for thing in program.things)
        length += sum(3 * len(s.things) for s in walk(*program.things) if isinstance(s, Among))
        if result.margin < 1 or length > _MOST_WORDS:
            continue
        if result.answer not in _OPPOSITES:
            yield program
            continue
        shape = (len(program.things), program.is_chain, program.way in AXES)
        if others := waiting.get((*shape, _OPPOSITES[result.answer])):
            yield random.choice((program, others.pop()))
        else:
            waiting.setdefault((*shape, result.answer), []).append(program)

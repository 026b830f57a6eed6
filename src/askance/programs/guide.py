"""The language of programs, told to a model that is to write them."""

from askance.programs.skills import SKILLS
from askance.programs.skills.skill import SLOT
from askance.programs.steps import PROGRAM, Find, Program, Ranked, Related

_STEPS = """A program has a skill, its things in the order A, B, C, D, and a way. A thing is a step:
find: everything of one name, in the singular
among: two or three things that another step chooses from
beside: the thing, of whatever name, that is next to an anchor on one side
coloured: those of one colour
related: those that lie one way from an anchor, or without an anchor in that half of the picture
in_row: those in one row, where 1 is the top row and -1 the bottom row
ranked: the one that is furthest one way, or the nth from that end
nearest: the one that is closest to an anchor
The skills, with their ways. X and Y stand for colours:"""


def _plain(text: str) -> str:
    return SLOT.sub(lambda slot: slot[1].upper(), text)


_EXAMPLES = {
    "Is the lamp higher than the second book from the right?": Program(
        "height", (Find("lamp"), Ranked(Find("book"), "right", 2)), "top"
    ),
    "How many jars are below the shelf?": Program(
        "count", (Related(Find("jar"), "bottom", Find("shelf")),)
    ),
    "How many jars are open?": None,
}
_SHOWN = "".join(
    f'\n{question} {{"program": {PROGRAM.dump_json(program).decode() if program else "null"}}}'
    for question, program in _EXAMPLES.items()
)
_FORMS = "".join(
    f'\n{name}, "{_plain(form.way)}": {_plain(form.wordings[0])}'
    for name, skill in SKILLS.items()
    for form in skill.forms
)
GUIDE = f"{_STEPS}{_FORMS}\nExamples:{_SHOWN}"

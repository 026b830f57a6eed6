"""A program as a question."""

import re
from random import Random

from askance.programs.phrases import phrase
from askance.programs.scene import NO_PROGRAM, NoAnswer
from askance.programs.skills import SKILLS
from askance.programs.skills.skill import SLOT
from askance.programs.steps import Among, Beside, Nearest, Program, Ranked, Related, walk

_MOST_WORDS = 25


def word(program: Program, random: Random) -> str:
    skill = SKILLS.get(program.skill)
    if not skill or not (form := skill.form(program)):
        raise NoAnswer(NO_PROGRAM)
    steps = list(walk(*program.things))
    among = next((step for step in steps if isinstance(step, Among)), None)
    colours = program.way.split(" or ")
    random.shuffle(colours)

    def fill(slot: re.Match[str]) -> str:
        if slot[1] in "xy":
            return colours["xy".index(slot[1])]
        thing = program.things["abcd".index(slot[1])]
        return phrase(thing, slot[2] or "", clause=len(program.things) > 1 and not form.naming)

    # After "Of the cup and the bowl," a second opening clause is one too many.
    direct = [text for text in form.wordings if not re.match(r"(In|Relative|Of|Compared) ", text)]
    texts = [SLOT.sub(fill, text) for text in (direct if among else form.wordings)]
    room = _MOST_WORDS - (1 + sum(len(phrase(t).split()) + 1 for t in among.things) if among else 0)
    text = random.choice([t for t in texts if len(t.split()) <= room] or [min(texts, key=len)])
    text = text.replace("row in the picture", "row")
    if "half of the picture" in text:
        text = text.replace(" in the picture", "").removeprefix("In the picture, ")
    # Left, high, large and close all mean something else within the scene itself.
    spatial = any(isinstance(step, Related | Ranked | Nearest | Beside) for step in steps)
    frame = spatial and "picture" not in text and " one on the " not in text
    if among:
        *first, last = map(phrase, among.things)
        opening = f"Of {', '.join(first)} and {last}{' in the picture' * frame}, "
    else:
        opening = "In the picture, " * frame
    text = opening + text[0].lower() + text[1:]
    return text[0].upper() + text[1:]

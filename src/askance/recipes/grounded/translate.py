"""Between text and programs. A capable model does it itself; the patterns serve any other."""

from collections.abc import Collection
from random import Random
from typing import Any

from askance.engines.base import Prompt, Sampling
from askance.engines.replies import Form, Unusable, fill_in
from askance.english.form import flaw
from askance.english.words import normal, singular
from askance.facts.probes import YES_NO
from askance.programs.evaluation import well_typed
from askance.programs.guide import GUIDE
from askance.programs.parsing import parse
from askance.programs.skills import SKILLS
from askance.programs.steps import PROGRAM, Program
from askance.programs.wording import word
from askance.recipes.records import Context
from askance.recipes.writing import write_question

SAME = 2.0
"""The log-odds with which a question and its program's wording must be said to ask the same."""


class Translation(Form):
    program: Program | None

    @classmethod
    def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Each step says first which it is, and so settles the fields that follow."""
        schema = super().model_json_schema(*args, **kwargs)
        for part in (part for part in schema["$defs"].values() if "properties" in part):
            fields = part["properties"]
            part["properties"] = {key: fields[key] for key in sorted(fields, key="step".__ne__)}
            part |= {"required": list(part["properties"]), "additionalProperties": False}
        schema["$defs"]["Program"]["properties"]["skill"]["enum"] = list(SKILLS)
        return schema


async def written_program(
    question: str, context: Context, known: Collection[str] = ()
) -> Program | None:
    """By the model, under the grammar of programs. It is not shown the image."""
    text = context.prompts.fill("program-write", guide=GUIDE, question=question)
    try:
        form = await fill_in(context.models.rewriter, Translation, Prompt(text), Sampling(256))
    except Unusable:
        return None
    spelled = {normal(name): name for name in known}

    def tidy(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {inner: tidy(part, inner) for inner, part in value.items()}
        if key == "name":
            return spelled.get(name := singular(normal(value)), name)
        return list(map(tidy, value)) if isinstance(value, list) else value

    if form.program is None:
        return None
    program = PROGRAM.validate_python(tidy(PROGRAM.dump_python(form.program, mode="json")))
    return program if well_typed(program) else None


async def to_program(question: str, known: Collection[str], context: Context) -> Program | None:
    """A model is apt to leave out a condition that no step can say, so it is asked about that."""
    if (program := parse(question, known)) or not context.thresholds.writes_programs:
        return program
    if not (program := await written_program(question, context, known)):
        return None
    text = context.prompts.fill("program-same", first=question, second=word(program, Random(0)))
    same = await context.models.checker.choose(Prompt(text), YES_NO)
    return program if same.log_odds("yes") >= SAME else None


async def reworded(question: str, program: Program, context: Context, random: Random) -> str:
    """In the model's own words, provided that those come back as the same program."""
    prompt = Prompt(context.prompts.fill("program-word", question=question))
    heat, seed = context.settings.temperature, random.getrandbits(31)
    said = await write_question(context.models.rewriter, prompt, heat, seed)
    same = not flaw(said) and await to_program(said, program.names, context) == program
    return said if same else question

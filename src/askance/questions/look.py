"""Look: what is in the image, before any question is asked about it."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, get_args

from pydantic import Field

from askance.engines.base import Prompt, Sampling
from askance.images.views import View
from askance.questions.answer import ABSENT, PRESENT
from askance.questions.checks import ONCE
from askance.questions.phrases import ABSTRACT, COLOURS, UNCOUNTED, noun_phrases
from askance.questions.probes import HALVES, Probes
from askance.questions.records import Context, Medium, Scene
from askance.questions.replies import Form, fill_in, final_text, plain_line
from askance.questions.words import singular, word_set

MOST_NAMES = 10
LEAST_MENTIONS = 2
"""A model affirms its own guesses, so a name counts only if it comes up in another view too."""
_MEDIA = ("a photograph", "a chart or diagram", "a page of text", "a screenshot of software")
_DESCRIBING = COLOURS | word_set("small large big little tall long young old wooden dark bright")


class Facts(Form):
    objects: Annotated[
        list[Annotated[str, Field(max_length=30)]], Field(min_length=2, max_length=6)
    ]
    facts: Annotated[list[Annotated[str, Field(max_length=100)]], Field(min_length=2, max_length=4)]


async def stated_scene(view: View, context: Context, seed: int) -> Scene:
    """The paper's visual facts: the model's word, unchecked."""
    prompt = Prompt(context.prompts.fill("paper-facts"), (view,))
    stated = await fill_in(context.models.rewriter, Facts, prompt, Sampling(200, 0.3, seed=seed))
    return Scene(tuple(dict.fromkeys(filter(None, map(plain_line, stated.objects + stated.facts)))))


async def medium_of(probes: Probes) -> Medium:
    """A photo, unless the model doubts that and affirms something else."""
    photo = await probes.holds(probes.view, f"Is this {_MEDIA[0]}?")
    if photo > PRESENT:
        return "photo"
    others = await asyncio.gather(*(probes.holds(probes.view, f"Is this {m}?") for m in _MEDIA[1:]))
    best = max(others)
    medium: Medium = get_args(Medium)[1 + others.index(best) if best > max(photo, 0) else 0]
    return medium


async def measured_scene(probes: Probes, seed: int) -> Scene:
    """Things that the model names, each then confirmed as a claim of its own."""
    context = probes.context
    asked = Prompt(context.prompts.fill("look-caption"), (probes.view,))
    medium, reply = await asyncio.gather(
        medium_of(probes), context.models.checker.generate(asked, Sampling(32))
    )
    caption = plain_line(reply.text) if reply.ended == "end" else ""
    if medium != "photo":
        return Scene(tuple(filter(None, [caption])), medium, caption)
    mentions = await named_things(probes, reply.text)
    names = [name for name, views in mentions.items() if views >= LEAST_MENTIONS][:MOST_NAMES]
    scores = await asyncio.gather(*map(probes.presence, names))
    things = tuple(name for name, score in zip(names, scores, strict=True) if score >= PRESENT)
    # What a model lists without the image goes with the scene, so it makes a hard "no".
    usual = await _listed(context, None, things[:3], Sampling(20, 1.0, seed=seed)) if things else ""
    others = [name for name in names_in([usual]) if name not in mentions][:4]
    scores = await asyncio.gather(*map(probes.presence, others))
    absent = tuple(name for name, score in zip(others, scores, strict=True) if score <= -ABSENT)
    sides = await asyncio.gather(*(probes.toward("side", name) for name in things))
    once = await asyncio.gather(*map(probes.once, things))
    places = {
        n: round(at, 2) for n, at, odds in zip(things, sides, once, strict=True) if odds >= ONCE
    }
    return Scene(things, medium, caption, things, absent, places)


async def named_things(probes: Probes, caption: str = "") -> dict[str, int]:
    """Unconfirmed, with how many views name each. Halves are listed too:
    the whole hides what is small."""
    views = probes.view, *map(probes.half, HALVES.values())
    lists = await asyncio.gather(
        *(_listed(probes.context, view, (), Sampling(32)) for view in views)
    )
    focus = re.sub(r",| and | or ", "\n- ", probes.context.settings.focus or "")
    wanted = dict.fromkeys(list(names_in([f"- {focus}"]))[:3], LEAST_MENTIONS)
    return wanted | names_in([caption, *lists]) | wanted


async def _listed(
    context: Context, view: View | None, first: Iterable[str], sampling: Sampling
) -> str:
    opening = "Objects:\n-" + "".join(f" {name.capitalize()}\n-" for name in first)
    prompt = Prompt(context.prompts.fill("look-list"), (view,) if view else (), opening)
    reply = await context.models.checker.generate(prompt, sampling)
    return reply.text.rpartition("\n")[0] if reply.ended == "length" else reply.text


def names_in(texts: Iterable[str]) -> dict[str, int]:
    """One name for each head noun, with how many texts mention it, the most mentioned first."""
    mentions: Counter[str] = Counter()
    names: dict[str, str] = {}
    for text in texts:
        text = re.sub(r"(?m)^\s*(?:[-*•]|\d+\.)\s+", "• ", final_text(text).replace("**", ""))
        heads = {}
        for phrase in noun_phrases(text.replace("\n", " . "), word_set("• of")):
            said = [word for word in phrase.name.split()[:-1] if word not in _DESCRIBING]
            head = phrase.head
            junk = head in _DESCRIBING - {"orange"} or ABSTRACT & {head, *said}
            if not junk and len(said) < 2 and re.fullmatch(r"[^\d_]{2,}", phrase.name):
                heads[head] = singular(" ".join([*said, phrase.name.split()[-1]]))
        mentions.update(list(heads))
        names = heads | names
    return {names[head]: count for head, count in mentions.most_common() if head not in UNCOUNTED}

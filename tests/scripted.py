"""An engine that knows where things are in made-up pictures, and has a model's bad habits."""

import asyncio
import json
import math
import re
from dataclasses import dataclass, field
from random import Random

from askance.engines.base import Choice, Reply
from askance.facts.records import Facts, Group
from askance.facts.records import Thing as Instance
from askance.programs.evaluation import evaluate
from askance.programs.parsing import parse

NAMES = "dog lamp chair kite boat piano vase horse truck clock barrel ladder tent drum".split()  # noqa: SIM905
COLOURS = "red green blue yellow purple".split()  # noqa: SIM905


@dataclass(frozen=True)
class Thing:
    x: float
    y: float
    colour: str
    count: int = 1


def world(digest):
    """Three single things and one of which there are three, each in its own corner."""
    random = Random(digest)
    corners = random.sample([(0.2, 0.2), (0.8, 0.2), (0.2, 0.8), (0.8, 0.8)], 4)
    things = zip(
        random.sample(NAMES, 4), corners, random.sample(COLOURS, 4), (1, 1, 1, 3), strict=True
    )
    return {name: Thing(*corner, colour, count) for name, corner, colour, count in things}


def inside(thing, box):
    across = any(box[0] <= (own[0] + own[2]) / 2 <= box[2] for own in boxes(thing))
    return across and box[1] <= thing.y <= box[3]


def shown(prompt):
    if not prompt.views:
        return {}
    view = prompt.views[0]
    return {
        name: thing
        for name, thing in world(view.digest).items()
        if inside(thing, view.box) and not (view.covered and inside(thing, view.covered))
    }


def named(text):
    return re.findall(rf"\b({'|'.join(NAMES)})s?\b", text)


def boxes(thing):
    """Several of a name stand side by side."""
    lefts = (thing.x - 0.06 * thing.count + 0.12 * n for n in range(thing.count))
    return [(left + 0.01, thing.y - 0.05, left + 0.11, thing.y + 0.05) for left in lefts]


def truth(question, things, aspect=1):
    """From the world's own coordinates, where the recipe has only its measurements."""

    def group(name):
        if not (thing := things.get(name)):
            return Group(name, -9, "world", 0, 9)
        each = (Instance(name, box, 9, "world", True, thing.colour, 9) for box in boxes(thing))
        return Group(name, 9, "world", thing.count, 9, tuple(each))

    facts = Facts(tuple(map(group, NAMES)), aspect)
    return evaluate(parse(question), facts, strict=False).answer


@dataclass
class Scripted:
    """Sees single things well. Like a small model, it always says "left" and picks option A."""

    confidence: float = 7.0
    wordy: bool = False
    markdown: bool = False
    blind: bool = False
    width: int = 8
    prompts: list = field(default_factory=list)

    async def _receive(self, prompt):
        self.prompts.append(prompt)
        await asyncio.sleep(0)

    async def choose(self, prompt, labels):
        await self._receive(prompt)
        seen, names = shown(prompt), named(prompt.text)
        if "yes" in labels:
            colours = [c for c in COLOURS if c in prompt.text] + re.findall('"(.*)"', prompt.text)
            true = "photograph" in prompt.text or (
                bool(names)
                and all(name in seen for name in names)
                and not re.search(r"Is the \w+ an? ", prompt.text)
                and all(seen[names[0]].colour == colour for colour in colours)
            )
            best = "yes" if true or self.blind else "no"
        elif "0" in labels:
            best = str(seen[names[0]].count if names and names[0] in seen else 0)
        else:
            best = labels[0]
        mass = 0.001 if self.markdown and prompt.opening != "**" else 1.0
        doubt = 1 / (1 + math.exp(self.confidence))
        rest = mass * doubt / (len(labels) - 1)
        return Choice({label: mass * (1 - doubt) if label == best else rest for label in labels})

    async def generate(self, prompt, sampling):
        await self._receive(prompt)
        seen, random = shown(prompt), Random(sampling.seed)
        if sampling.schema:
            return Reply(json.dumps(self.form(sampling.schema["title"], prompt, random)), "end")
        if prompt.opening.startswith("Objects:"):
            names = seen if prompt.views else random.sample(NAMES, 3)
            listed = [f"**{name}**" if self.markdown else name for name in names]
            return Reply(f"{prompt.opening} " + "\n- ".join(listed), "end")
        if "caption" in prompt.text:
            return Reply(f"A {' and a '.join(seen)}.", "end")
        if "?" in sampling.stop:
            name = random.choice(named(prompt.text) or [*seen, random.choice(NAMES)])
            lead = "Sure! Here is a question:\n\n" * self.wordy + "**Question:** " * self.markdown
            return Reply(f"{lead}What color is the {name}", "stop")
        return Reply(self.answer(prompt.text, seen), "end", -math.exp(-self.confidence))

    def answer(self, text, seen):
        name = next(iter(named(text)), None)
        said = "left"
        if "color" in text:
            said = seen[name].colour if name in seen else "white"
            said = f"The {name} is {said}" if self.wordy and name else said
        elif "many" in text:
            said = str(seen[name].count if name in seen else 0)
        return (f"**{said}**." if self.markdown else f"{said}.") + "\n\nI hope this" * self.wordy

    def form(self, title, prompt, random):
        if title == "Translation":
            return {"program": None}
        if title == "Rating":
            return {"search": 1, "coverage": 2, "context": 0, "spatial": 5 * ("dog" in prompt.text)}
        seen = list(shown(prompt))
        first, second = random.sample(seen, 2)
        if title == "Facts":
            return {"objects": seen, "facts": [f"a {first}", f"a {second}"]}
        if title == "Proposal":
            question = f"What color is the {first} at {random.randrange(999)}?"
            return {"topic": first, "subtopic": "colour", "question": question}
        if title == "Rewrite":
            question = (
                f"Which of {first} and {second} stands nearer to mark {random.randrange(999)}?"
            )
            said = dict.fromkeys(["visible_evidence", "intermediate_inference", "why_harder"], "so")
            return said | {
                "question": question,
                "reasoning_steps": ["a", "b"],
                "answer_type": "entity",
            }
        if title == "Demands":
            steps = 1 + ("nearer" in prompt.text)
            return {"entities": [{"name": first, "seen": "easy"}], "reasoning_steps": steps}
        flags = "answerable grounded agrees_with_answer single definite asks_something_new"
        return dict.fromkeys(flags.split(), True)

"""An engine that knows where things are in made-up pictures, and has a model's bad habits."""

import asyncio
import json
import math
import re
from dataclasses import dataclass, field
from random import Random

from askance.engines.base import Choice, Reply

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


def shown(prompt):
    if not prompt.views:
        return {}
    left, top, right, bottom = prompt.views[0].box
    things = world(prompt.views[0].digest).items()
    return {name: t for name, t in things if left <= t.x <= right and top <= t.y <= bottom}


def named(text):
    return re.findall(rf"\b({'|'.join(NAMES)})s?\b", text)


def truth(question, things):
    """Worked out from the coordinates, without the package's own reading of the question."""
    names = named(question)
    if half := re.search(r"(\w+) half of the (picture|image|photo)[,?]", question):
        axis, far = "xy"[half[1] in ("top", "bottom")], half[1] in ("right", "bottom")
        things = {name: t for name, t in things.items() if (getattr(t, axis) > 0.5) == far}
    if re.match("Which (is visible|appears)", question):
        return next(name for name in names if name in things)
    if re.search("both", question):
        return "yes" if all(name in things for name in names) else "no"
    if question.startswith("On which side of the") and len(names) == 2:
        names.reverse()
    a, b = things[names[0]], things[names[-1]]
    if question.startswith("What color"):
        return a.colour
    if "How many" in question:
        return str(a.count)
    if "more" in question:
        most = f"{names[a.count < b.count]}s"
        return most if " or " in question else "yes" if a.count > b.count else "no"
    ends = re.findall("left|right|higher|lower", question) or ["left", "right"]
    gap = a.y - b.y if ends[0] in ("higher", "lower") else a.x - (b.x if names[1:] else 0.5)
    assert gap
    holds = (gap > 0) == (ends[0] in ("right", "lower"))
    if "what color" in question:
        return (a if holds else b).colour
    options = ends if ends[1:] else names if question.startswith("Which") else ["yes", "no"]
    return options[not holds]


@dataclass
class Scripted:
    """Sees single things well. Like a small model, it always says "left" and picks option A."""

    confidence: float = 6.0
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
            colours = [colour for colour in COLOURS if colour in prompt.text]
            true = "photograph" in prompt.text or (
                bool(names)
                and all(name in seen for name in names)
                and not re.search(r"Is the \w+ an? ", prompt.text)
                and all(seen[names[0]].colour == colour for colour in colours)
            )
            best = "yes" if true or self.blind else "no"
        elif "right" in labels:  # A strong habit, and under it a faint true signal.
            first, second = (seen[name].x if name in seen else 0.5 for name in names)
            lean = (first - second) * (-1 if prompt.views[0].mirrored else 1)
            right = 1 / (1 + math.exp(self.confidence * (0.5 - lean / 4)))
            return Choice({"left": 1 - right, "right": right})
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
            listed = [
                f"**{name}**" if self.markdown else name for name in seen or random.sample(NAMES, 3)
            ]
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

"""Scripted engines with the abilities of larger models, or of the embedded engine."""

import json
import math
import re
from dataclasses import dataclass, field
from random import Random

import numpy as np
from scripted import Scripted, boxes, named, shown

from askance.engines.base import Choice, Reply
from askance.images.views import flipped
from askance.programs.parsing import parse
from askance.programs.steps import PROGRAM

POLITE = "Would you say, "
"""How the large model words a question. The patterns cannot read that, and only it can."""


class Attending(Scripted):
    """The five heads of its second layer follow a name. The others stare at one corner."""

    async def attend(self, prompt, heads):
        maps = {(layer, n): np.full((8, 8), 0.001) for layer in range(3) for n in range(5)}
        thing = shown(prompt).get(next(iter(named(prompt.text)), None))
        for (layer, _), one in maps.items():
            x, y = (thing.x, thing.y) if thing and layer == 1 else (0, 0)
            one[int(8 * y), int(8 * (1 - x if thing and layer == 1 and _turned(prompt) else x))] = 1
        return {head: maps[head] for head in heads or maps}


def _turned(prompt):
    return prompt.views[0].mirrored


@dataclass
class Large(Scripted):
    """Draws boxes, writes programs, and knows the answers in `lore`."""

    confidence: float = 20.0
    convention: str = "thousandths"
    lore: dict = field(default_factory=dict)
    """By question. It proposes these."""
    mistaken: bool = False
    """Whether each of them takes for granted something that is not so."""

    def _asked(self, prompt):
        return next((question for question in self.lore if question in prompt.text), None)

    async def choose(self, prompt, labels):
        if pair := re.findall(rf"(?m)^[12]\. (?:{POLITE})?(.*)", prompt.text):
            same = parse(pair[0]) == parse(pair[1])
            return Choice({"yes": 0.99 * same, "no": 1 - 0.99 * same})
        if not (question := self._asked(prompt)):
            return await super().choose(prompt, labels)
        best = self.lore[question]
        if "as assumed" in prompt.text:
            best = "no" if self.mistaken else "yes"
        elif best not in labels:
            best = "yes" if f'"{best}"' in prompt.text else "no"
        doubt = math.exp(-self.confidence) if prompt.views else 1
        return Choice({label: (1 if label == best else doubt) / 2 for label in labels})

    async def generate(self, prompt, sampling):
        text, question = prompt.text, self._asked(prompt)
        if text.startswith("Locate every"):
            return Reply(f"```json\n{json.dumps(self._drawn(prompt))}\n```", "end")
        if text.startswith("Put this question"):
            return Reply(POLITE + text.partition("\n")[2].rstrip("?."), "stop")
        if self.lore and "?" in sampling.stop and not sampling.schema:
            said = question or Random(sampling.seed).choice(list(self.lore))
            return Reply(said.removesuffix("?"), "stop" if said.endswith("?") else "end")
        if question and not sampling.schema:
            said = self.lore[question] if prompt.views else "nobody"
            return Reply(said, "end", -math.exp(-self.confidence))
        return await super().generate(prompt, sampling)

    def _drawn(self, prompt):
        thing = shown(prompt).get(next(iter(named(prompt.text)), None))
        found = [flipped(box) if _turned(prompt) else box for box in boxes(thing)] if thing else []
        order = (1, 0, 3, 2) if "y first" in self.convention else range(4)
        scale = 1 if self.convention == "fractions" else 1000
        return [{"bbox_2d": [round(scale * box[at], 2) for at in order]} for box in found]

    def form(self, title, prompt, random):
        question = re.split(r"\nQuestion: ", prompt.text)[-1].removeprefix(POLITE)
        if title == "Translation":
            program = parse(question)
            return {"program": program and PROGRAM.dump_python(program, mode="json")}
        if title == "Premises":
            return {"claims": [f"Is all as assumed in: {question}"]}
        return super().form(title, prompt, random)

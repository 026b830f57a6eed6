"""Measure facts, build a program over them, compute its answer, and word the question last."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from random import Random

from askance.engines.base import Prompt
from askance.english.form import flaw
from askance.english.phrases import things_in
from askance.english.words import mentions, normal, plain_name, singular
from askance.facts.instruments import around
from askance.facts.look import facts_of, has_boxes, joined, look
from askance.facts.naming import names_listed
from askance.facts.probes import Probes
from askance.facts.records import Facts, Group
from askance.images.views import View
from askance.programs.evaluation import NoAnswer, evaluate
from askance.programs.parsing import parse
from askance.programs.wording import word
from askance.recipes.grounded.deepen import Deepener
from askance.recipes.grounded.translate import reworded, to_program
from askance.recipes.grounded.verify import Verifier, agrees, is_unsettled, with_result
from askance.recipes.records import Candidate, Context, Scene, Task, Turn
from askance.recipes.writing import DIRECTIONS, plain_answer, steering, write_question
from askance.seeds import derive_seed

CAPTIONS = ("A ", "An ", "The ", "There ", "In this image I ", "In this picture I ")
"""How a small model begins when it describes the image instead of asking about it."""
NEW_NAMES = 3
"""The most that one proposal brings to the facts."""
DEEP = 3
"""The depth from which a proposal stands without a rewrite."""
EASY = 0.6
"""A row on a single fact is no use if the unaided model gives its answer with this probability."""
NOTHING_LEFT, TOO_EASY = "no more sure facts to ask about", "too easy"
CLOSER = 0.25
"""Half the side of the part that a later round shows its proposer."""


class GroundedStages:
    def __init__(self, task: Task, context: Context) -> None:
        self._task, self._context = task, context
        self._probes = Probes(task.view, context.checker)
        self._scene, self._brought = Scene(), dict[str, Group]()
        examples = list(filter(None, map(parse, context.examples[:100])))
        self._focus = names_listed(context.settings.focus or "")
        self._names = [*self._focus, *map(plain_name, context.settings.names)]
        self._names += sorted({name for program in examples for name in program.names})[:5]
        wanted = {program.skill for program in examples}
        self._deepener = Deepener(task.earlier, wanted, context.skills)
        self.exhausted = False

    @property
    def scene(self) -> Scene:
        facts = self._facts
        there = tuple(group.name for group in facts.groups if group.there >= 1)
        return replace(self._scene, facts=there, measured=facts)

    @property
    def _facts(self) -> Facts:
        return joined(self._scene.measured, (self._brought[n] for n in sorted(self._brought)))

    @property
    def _verifier(self) -> Verifier:
        return Verifier(self._probes, self._context, self._scene.medium, self._task.labels)

    async def look(self, seed: int) -> None:
        if (scene := self._task.scene or Scene()) == Scene():  # An earlier look may have failed.
            medium, caption, facts = await look(self._probes, self._task.labels, self._names)
            scene = Scene((), medium, caption, facts)
        self._scene = scene

    async def propose(self, _: Candidate, turn: Turn) -> Candidate:
        """Under the prompt that the asking format teaches, so that training shows here at once."""
        context = self._context
        text = context.prompts.fill("ask") + steering(context, turn.random)
        # A capable model may well begin like a caption, and still come to its question.
        useless = () if context.thresholds.writes_programs else CAPTIONS
        view = self._shown(turn)
        for opening in ("", "What"):
            prompt, seed = Prompt(text, (view,), opening), turn.random.getrandbits(31)
            heat = context.settings.temperature
            question = await write_question(context.models.proposer, prompt, heat, seed, useless)
            if flaw(question) != "not a question":
                break  # Only a model that fails to ask has its first word forced.
        return await self._read(Candidate(question, proposal=question).noted(worded_by="model"))

    def _shown(self, turn: Turn) -> View:
        """The first round named what stands out, so a later one also shows parts of the photo.
        What is proposed there is still answered from the whole."""
        task, is_photo = self._task, self._scene.medium == "photo"
        if task.round == 1 or turn.number % 2 or not is_photo or has_boxes(task.labels):
            return task.view
        # Two turns share a part, and so its encoding.
        random = Random(derive_seed(task.view.digest, task.round, turn.number // 4))
        return task.view.crop(around((random.random(), random.random()), CLOSER, CLOSER))

    async def _read(self, candidate: Candidate) -> Candidate:
        """Its program, if it has one. The things that it names join the facts."""
        question, known = candidate.question, self._scene.measured
        if self._scene.medium != "photo" or flaw(question):
            return candidate
        program = await to_program(question, [g.name for g in known.groups], self._context)
        named = program.names if program else {singular(p.name) for p in things_in(question)}
        new = [name for name in sorted(named) if not known.group(name)][:NEW_NAMES]
        if not has_boxes(self._task.labels):
            found = (facts_of(self._probes, name, 1) for name in new)
            self._brought |= {group.name: group for group in await asyncio.gather(*found)}
        if program and is_unsettled(program, self._facts):
            return candidate
        return replace(candidate, program=program)

    async def rewrite(self, proposal: Candidate, turn: Turn) -> Candidate:
        """A program is claimed before anything is awaited, so that turns choose in their order."""
        facts, capable = self._facts, self._context.thresholds.writes_programs
        if self._scene.medium != "photo":
            return await self._harder(proposal, turn) if capable else proposal
        if capable and not proposal.program and not flaw(proposal.question):
            return await self._harder(proposal, turn)
        if proposed := proposal.program:
            with suppress(NoAnswer):
                if (result := evaluate(proposed, facts, strict=False)).margin >= 1:
                    proposal = replace(proposal, proposal_answer=result.answer)
                    proposal = proposal.measured(proposal_depth=result.depth)
                    if result.depth >= DEEP and self._deepener.claim(proposed, facts):
                        return with_result(proposal, proposed, result).measured(
                            answer=result.margin
                        )
        if not (deeper := self._deeper(proposal, facts, turn)):
            self.exhausted = not capable
            return proposal.rejected(NOTHING_LEFT)
        if capable and deeper.program:
            question = await reworded(deeper.question, deeper.program, self._context, turn.random)
            if question != deeper.question:
                return replace(deeper, question=question).noted(worded_by="model")
        return deeper

    def _deeper(self, proposal: Candidate, facts: Facts, turn: Turn) -> Candidate | None:
        there = [group.name for group in facts.groups if group.there >= 1]
        focus = [name for name in there if name in self._focus]
        named = [name for name in there if mentions(proposal.question, name)]
        fresh = [n for n in named if n in self._brought and self._brought[n].things]
        about = focus or (fresh if self._task.round > 1 else []) or named
        for program in self._deepener.options(proposal.program, about, facts, turn.random):
            question = word(program, turn.random)
            if normal(question) in turn.refused or (focus and program.names.isdisjoint(focus)):
                continue
            if result := self._deepener.claim(program, facts):
                worded = replace(proposal, question=question).noted(worded_by="recipe")
                return with_result(worded, program, result).measured(answer=result.margin)
        return None

    async def _harder(self, proposal: Candidate, turn: Turn) -> Candidate:
        """A free question in M0's own words. If those fail the checks, the proposal stands."""
        context, direction = self._context, turn.random.choice(list(DIRECTIONS.values()))
        thing = next((phrase.name for phrase in things_in(proposal.question)), "image")
        text = context.prompts.fill(
            "rewrite", thing=thing, direction=direction, question=proposal.question
        )
        prompt = Prompt(text + steering(context, turn.random), (self._task.view,))
        heat, seed = context.settings.temperature, turn.random.getrandbits(31)
        question = await write_question(context.models.rewriter, prompt, heat, seed)
        if flaw(question) or normal(question) in turn.refused:
            return proposal
        if context.settings.filter and (await self._verifier.verify(question)).reason:
            return proposal
        return replace(proposal, question=question)

    async def answer(self, candidate: Candidate, _: Turn) -> Candidate:
        if candidate.facts or not candidate.question:
            return candidate if candidate.question else candidate.rejected("empty reply")
        if said := await self._answerers_word(candidate.question):
            return replace(candidate, answer=said, kind="free", depth=1, program=None)
        return await self._verifier.free(replace(candidate, program=None), checks=())

    async def _answerers_word(self, question: str) -> str | None:
        """None where the answerer is the checker, whose measurements are better than its word."""
        models = self._context.models
        if models.answerer is models.checker:
            return None
        return await plain_answer(models.answerer, self._task.view, question, self._context)

    async def check(self, candidate: Candidate, _: Turn) -> Candidate:
        verifier, settings = self._verifier, self._context.settings
        if not candidate.facts:  # It is in the model's words, and has no answer yet.
            found = await verifier.verify(candidate.question)
            candidate = replace(found, proposal=candidate.proposal, notes=candidate.notes)
            if candidate.reason:
                return candidate
        said = await self._answerers_word(candidate.question)
        if said and not agrees(said, candidate.answer, candidate.question):
            return candidate.rejected("the answerer disagrees").noted(reply=said)
        belief = await verifier.belief(candidate)
        candidate = candidate.measured(difficulty=(candidate.depth or 1) + 1 - belief)
        # A model favours one side, so dropping what it knows would leave only the other.
        shallow = candidate.program and candidate.depth == 1 and candidate.kind != "side"
        if shallow and "harder" in settings.checks and settings.rewrite and belief >= EASY:
            return candidate.rejected(TOO_EASY)
        return await verifier.unless_usual(candidate) if "blind" in settings.checks else candidate

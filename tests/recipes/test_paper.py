import asyncio
from pathlib import Path

import pytest
from scripted import Scripted, world

from askance.engines.base import Reply
from askance.engines.hosts import Roles
from askance.images.views import View
from askance.prompts import Prompts
from askance.recipes.bank import Bank
from askance.recipes.paper.propose import INTENTS
from askance.recipes.paper.rewrite import DIRECTIONS
from askance.recipes.pipeline import ask_about
from askance.recipes.records import Context, Task
from askance.settings import resolve

VIEW = View(Path("a.png"), "a")


def ask(base, proposer=None, bank=None, quota=8, **options):
    context = Context(
        Roles(proposer or base, base, base, base),
        resolve({"recipe": "paper", **options}),
        Prompts(),
        bank=bank or Bank(),
    )
    task = Task(VIEW, 1, quota)
    return asyncio.run(ask_about(task, context)).candidates


def test_all_intents_directions_and_strategies_are_used():
    bank, base = Bank(), Scripted()
    bank.add("similar", list(world("a")), "Which hard question was kept?")
    bank.add("unlike", ["volcano"], "Which question is beside the point?")
    candidates = ask(base, bank=bank)
    assert {c.kind for c in candidates} == set(INTENTS)
    ways = {(c.notes["direction"], c.notes["strategy"]) for c in candidates}
    assert ways == {(d, s) for d in DIRECTIONS for s in ("facts", "examples")}
    texts = " ".join(prompt.text for prompt in base.prompts)
    assert "hard question was kept" in texts and "beside the point" not in texts


def test_mt_proposes_and_answers_and_m0_does_the_rest():
    base, tuned = Scripted(), Scripted()
    [candidate] = ask(base, tuned, quota=1)
    first_words = [[p.text.split()[0] for p in engine.prompts] for engine in (tuned, base)]
    assert first_words == [["Pick", "What"], ["Note", "Turn", "Which", "Compare", "List", "List"]]
    assert candidate.proposal_answer in base.prompts[3].text


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"answerable": False}, "unanswerable"),
        ({"grounded": False}, "not grounded"),
        ({"agrees_with_answer": False}, "answer does not fit"),
        ({"asks_something_new": False}, "a rephrasing"),
        ("easy", "no harder than its proposal"),
        ("hard", None),
    ],
)
def test_the_filter_keeps_what_is_valid_and_harder_in_either_way(change, reason):
    class Reviewer(Scripted):
        def form(self, title, prompt, random):
            form = super().form(title, prompt, random)
            if title == "Demands" and isinstance(change, str) and "nearer" in prompt.text:
                return {"entities": [{"name": "x", "seen": change}], "reasoning_steps": 1}
            return form | change if title == "Review" and isinstance(change, dict) else form

    assert {c.reason for c in ask(Reviewer(), quota=1)} == {reason}
    assert {c.reason for c in ask(Reviewer(), quota=1, filter=False)} == {None}


def test_without_rewriting_the_proposal_itself_is_filtered_and_kept():
    [candidate] = ask(Scripted(), quota=1, rewrite=False)
    assert (candidate.question, candidate.answer) == (candidate.proposal, candidate.proposal_answer)
    assert candidate.reason is None and "reasoning_gain" in candidate.figures


def test_json_that_is_cut_off_is_retried_once_and_never_kept():
    class Rambler(Scripted):
        async def generate(self, prompt, sampling):
            self.prompts.append(prompt)
            return Reply('{"topic": "the do', "length")

    proposer = Rambler()
    candidates = ask(Scripted(), proposer, quota=1)
    assert {(c.reason, c.notes["reply"]) for c in candidates} == {
        ("reply cut off", '{"topic": "the do')
    }
    assert len(proposer.prompts) == 2 * len(candidates)

import asyncio
import math
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from scripted import NAMES, Scripted, truth, world

from askance.engines.base import Choice, Reply
from askance.engines.hosts import Roles
from askance.images.views import View
from askance.questions.calibration import self_test
from askance.questions.checks import Case, examine
from askance.questions.compose import _WORDINGS
from askance.questions.pipeline import ask_about
from askance.questions.probes import Probes
from askance.questions.prompts import Prompts
from askance.questions.propose import propose_freely
from askance.questions.reading import CLOSED
from askance.questions.records import Candidate, Context, Task
from askance.results import Thresholds
from askance.settings import Settings

VIEWS = [View(Path(f"{index}.png"), f"picture {index}") for index in range(12)]
HABITS = {"plain": {}, "overconfident": {"confidence": 25}}
HABITS |= {"wordy": {"wordy": True}, "markdown": {"markdown": True}}


def context_of(engine, **settings):
    return Context(Roles.solo(engine), Settings(**settings), Prompts())


def ask(context, view, quota=8):
    return asyncio.run(ask_about(Task(view, 1, quota), context))


def check(engine, view, question, answer, answers=()):
    async def run():
        context = context_of(engine)
        case = Case(Probes(view, context), "photo", question, answer, answers=answers)
        return await examine(case, Candidate(question), context.settings.checks)

    return asyncio.run(run())


@pytest.mark.parametrize("habit", HABITS)
def test_every_kept_answer_is_true_of_the_picture(habit):
    engine = Scripted(**HABITS[habit])
    context = context_of(engine)
    result = self_test(VIEWS, context)
    assert result.planted["wrong answers"].through == 0 < result.planted["wrong answers"].total
    context = Context(Roles.solo(engine), context.settings, context.prompts, result.thresholds)
    kept = [(v, c) for v in VIEWS for c in ask(context, v).candidates if c.reason is None]
    assert {c.kind for _, c in kept} >= {*CLOSED, "attribute"} - {"nearer", "larger"}
    for view, candidate in kept:
        assert candidate.answer.split()[-1] == truth(candidate.question, world(view.digest))
        assert "*" not in candidate.question + candidate.answer


@pytest.mark.parametrize(("capable", "asked"), [(True, "Where is it?"), (False, "What is it?")])
def test_only_a_weak_models_proposal_is_cut_off_for_beginning_like_a_caption(capable, asked):
    class Describing:
        async def generate(self, prompt, sampling):
            text = "What is it" if prompt.opening else "The image shows a cup.\nWhere is it"
            cut = text.startswith(sampling.useless)
            return Reply("The image", "length") if cut else Reply(text, "stop")

    context = replace(context_of(Describing()), thresholds=Thresholds(rewrites_unaided=capable))
    assert asyncio.run(propose_freely(VIEWS[0], context, Random(0))).question == asked


@pytest.mark.parametrize("wording", [w for k in ("side", "order", "height") for w in _WORDINGS[k]])
def test_each_spatial_wording_is_read_the_way_round_that_it_is_meant(wording):
    for view in VIEWS:
        things = world(view.digest)
        single = [name for name in things if things[name].count == 1]
        a, b = next(
            (a, b)
            for a in single
            for b in single
            if things[a].x != things[b].x and things[a].y != things[b].y
        )
        random = Random(view.digest)
        ends = {
            "side": random.choice(["left", "right"]),
            "height": random.choice(["higher", "lower"]),
        }
        question = wording.format(a=a, b=b, **ends)
        assert check(Scripted(), view, question, truth(question, things)).reason is None


@pytest.mark.parametrize("habit", HABITS)
def test_check_tells_true_wrong_and_ill_posed_rows_apart(habit):
    view, engine = VIEWS[0], Scripted(**HABITS[habit])
    things = world(view.digest)
    (name, thing), *_, (several, _) = things.items()
    missing = next(other for other in NAMES if other not in things)
    side, other = ("left", "right") if thing.x < 0.5 else ("right", "left")
    expected = {
        (f"Do you see a {name}?", "Yes, I do."): None,
        (f"Do you see a {name}?", "no"): "the image gives another answer",
        (f"Count the {several}s.", "Three"): None,
        (f"Count the {several}s.", "2"): "the image gives another answer",
        (f"Is the {name} on the left or right?", f"On the {side}."): None,
        (f"Is the {name} on the left or right?", other): "the image gives another answer",
        (f"Is the {missing} on the left or right?", "left"): "false premise",
        (f"What color is the {name}?", thing.colour.upper()): None,
        (f"What color is the {name}?", f"not {thing.colour}"): "the image gives another answer",
        (f"What color is the {several}?", "red"): "more than one such thing",
        ("Which color has milk?", "white"): "answerable without the image",
    }
    assert {row: check(engine, view, *row).reason for row in expected} == expected


def test_thresholds_follow_the_models_confidence_and_unverifiable_kinds_are_dropped():
    usual, sure = (self_test(VIEWS, context_of(Scripted(c))).thresholds for c in (7, 21))
    assert sure.unit == pytest.approx(3 * usual.unit, rel=0.05)
    assert {"nearer", "larger"} == set(usual.dropped)


def test_a_model_that_ignores_the_image_keeps_no_composed_question():
    assert set(self_test(VIEWS, context_of(Scripted(blind=True))).thresholds.dropped) == set(CLOSED)


def test_the_self_test_catches_a_model_that_contradicts_itself_in_the_mirror():
    class Fickle(Scripted):
        async def choose(self, prompt, labels):
            choice = await super().choose(prompt, labels)
            late = prompt.views and prompt.views[0].digest in [view.digest for view in VIEWS[6:]]
            if late and prompt.views[0].mirrored and "yes" in labels:
                return Choice(
                    dict(zip(labels, reversed(choice.probabilities.values()), strict=True))
                )
            return choice

    assert self_test(VIEWS, context_of(Fickle())).planted["wrong answers"].through > 0


@pytest.mark.parametrize("sure", [True, False])
def test_a_bar_rises_over_an_answer_that_the_mirror_denies_but_not_one_it_is_unsure_of(sure):
    class Slipping(Scripted):
        async def choose(self, prompt, labels):
            choice, view = await super().choose(prompt, labels), next(iter(prompt.views), None)
            if view and view.mirrored and view.digest == VIEWS[1].digest and "yes" in labels:
                yes = 1 / (1 + math.exp(choice.log_odds("yes") * (1 if sure else 0.05)))
                return Choice({"yes": yes, "no": 1 - yes})
            return choice

    assert bool(self_test(VIEWS, context_of(Slipping())).thresholds.bars) == sure


def test_a_choice_with_no_mass_on_its_labels_passes_nothing():
    class Mute(Scripted):
        async def choose(self, prompt, labels):
            return Choice({label: 0.01 * (label == labels[0]) for label in labels})

    assert [c.reason for c in ask(context_of(Mute()), VIEWS[0]).candidates] == ["would not choose"]


def test_no_proposal_is_made_past_the_quota():
    candidates = ask(context_of(Scripted()), VIEWS[0], quota=1).candidates
    assert [c.reason is None for c in candidates] == [False] * (len(candidates) - 1) + [True]


def test_a_model_that_asks_well_has_no_opening_forced():
    engine = Scripted()
    ask(context_of(engine, rewrite=False), VIEWS[0])
    asking = [prompt for prompt in engine.prompts if prompt.text.startswith("Ask")]
    assert asking and not any(prompt.opening for prompt in asking)


def test_focus_and_examples_reach_the_prompts_as_text():
    engine = Scripted()
    settings = Settings(focus="prices in $dollars and {braces}")
    ask(
        Context(Roles.solo(engine), settings, Prompts(), examples=("Which shelf is bare?",)),
        VIEWS[0],
    )
    asking = [p.text for p in engine.prompts if p.text.startswith(("Ask", "Make"))]
    assert asking and all(settings.focus in text and "shelf is bare" in text for text in asking)


def test_with_a_focus_every_composed_question_is_about_it():
    name = next(iter(world(VIEWS[0].digest)))
    candidates = ask(
        context_of(Scripted(), focus=f"{name}s and their colours"), VIEWS[0]
    ).candidates
    kept = [candidate for candidate in candidates if candidate.reason is None]
    assert len({c.kind for c in kept}) > 3 and all(name in c.question for c in kept)


def test_a_page_is_never_mirrored_and_gets_no_composed_question():
    class Page(Scripted):
        async def choose(self, prompt, labels):
            if "Is this" in prompt.text:
                yes = 0.99 if "page" in prompt.text else 0.01
                return Choice({"yes": yes, "no": 1 - yes})
            return await super().choose(prompt, labels)

    engine = Page()
    findings = ask(context_of(engine), VIEWS[0])
    assert findings.scene.medium == "document"
    assert {c.notes["worded_by"] for c in findings.candidates} == {"model"}
    assert "not on the page" in {c.reason for c in findings.candidates}
    assert not any(view.mirrored for prompt in engine.prompts for view in prompt.views)


def test_a_folder_of_like_scenes_gets_the_same_thresholds(monkeypatch):
    varied = self_test(VIEWS, context_of(Scripted())).thresholds
    monkeypatch.setattr("scripted.world", lambda digest: world("the same shelf"))
    alike = self_test(VIEWS, context_of(Scripted())).thresholds
    assert (alike.centre, alike.unit) == (varied.centre, varied.unit)
    assert "order" not in alike.dropped


@pytest.mark.parametrize(
    ("right", "wrong", "kept"), [(0, 2, False), (1, 2, True), (1, 9, False), (3, 7, True)]
)
def test_check_confirms_a_row_by_its_other_answers_or_its_votes(right, wrong, kept):
    name, thing = next(iter(world(VIEWS[0].digest).items()))
    answers = [thing.colour] * right + ["mauve"] * wrong
    row = check(Scripted(), VIEWS[0], f"What color is the {name}?", "mauve", answers)
    assert row.reason == (None if kept else "the image gives another answer")

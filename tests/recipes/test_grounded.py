import asyncio
from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest
from capable import POLITE, Attending, Large
from PIL import Image
from scripted import NAMES, Scripted, boxes, named, truth, world

from askance.engines.base import Choice, Reply
from askance.engines.hosts import Roles
from askance.facts.probes import HALVES
from askance.facts.records import SURE, Group, Thing
from askance.images.views import WHOLE, View
from askance.programs.parsing import parse
from askance.programs.skills import SKILLS
from askance.prompts import Prompts
from askance.recipes.grounded.selftest import self_test
from askance.recipes.grounded.translate import Translation, to_program
from askance.recipes.grounded.verify import verify_claims
from askance.recipes.pipeline import ask_about
from askance.recipes.records import Claim, Context, Task
from askance.recipes.select import UNBALANCED
from askance.results import Thresholds
from askance.settings import Settings

HABITS = {"plain": {}, "overconfident": {"confidence": 25}}
HABITS |= {"wordy": {"wordy": True}, "markdown": {"markdown": True}}
LORE = {
    "Why has the cyclist stopped at the corner?": "a red light",
    "If the tray tipped, which glass would fall first?": "the tall one",
    "What is the child nearest the gate holding?": "Camera",
    "What does the price tag under the empty slot say?": "sold out",
    "How many of the parked cars have their lights on?": "2",
    "Is the ladder long enough to reach the gutter?": "no",
    "Does the steam suggest that the tea was just poured?": "yes",
    "Name the thing that hides the socket.": "a basket",
    "Which drawer holds both forks and spoons?": "the tall one",
}


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    Image.new("RGB", (16, 16)).save(path := tmp_path_factory.mktemp("views") / "blank.png")
    return [View(path, f"picture {index}") for index in range(12)]


def context_of(engine, **settings):
    return Context(Roles.solo(engine), Settings(**settings), Prompts())


def calibrated(engine, views, **settings):
    context = context_of(engine, **settings)
    return replace(context, thresholds=self_test(views[:6], context).thresholds)


def ask(context, view, quota=8, **task):
    return asyncio.run(ask_about(Task(view, 1, quota, **task), context))


def kept(context, view, quota=8, **task):
    return [c for c in ask(context, view, quota, **task).candidates if c.reason is None]


def check(context, view, question, answer, answers=()):
    claims = [Claim(question, answer, answers=answers)]
    return asyncio.run(verify_claims(Task(view, 0, 0), claims, context))[0]


@pytest.mark.parametrize(
    ("engine", "instrument"),
    [
        *((Scripted(**habit), "crops") for habit in HABITS.values()),
        (Attending(), "attention"),
        *((Large(convention=c), "drawn") for c in ("thousandths, y first", "fractions")),
    ],
)
def test_the_self_test_chooses_an_instrument_and_every_kept_answer_is_true(
    engine, instrument, views
):
    result = self_test(views[:6], context_of(engine))
    assert result.thresholds.instrument == instrument
    assert result.thresholds.convention == getattr(engine, "convention", "")
    assert {layer for layer, _ in result.thresholds.heads} <= {1}
    for lot in ("wrong answers", "false facts"):
        assert result.planted[lot].through == 0 < result.planted[lot].total
    context = replace(context_of(engine), thresholds=result.thresholds)
    rows = [(view, row) for view in views[6:9] for row in kept(context, view, 6)]
    kinds = {row.kind for _, row in rows}
    if instrument == "drawn":
        assert len(rows) >= 12 and len(kinds) >= 4
        assert any(row.program.is_chain and row.depth >= 3 for _, row in rows)
    else:
        assert len(rows) >= 9 and kinds == {"extreme", "order"}
        assert any(row.depth == 3 for _, row in rows)
    assert len({(view, row.facts) for view, row in rows}) == len(rows)
    for view, row in rows:
        assert row.answer == truth(row.question.removeprefix(POLITE), world(view.digest))


def test_a_large_models_wording_stands_only_if_it_reads_back_as_the_same_program(views):
    class Careless(Large):
        async def generate(self, prompt, sampling):
            if prompt.text.startswith("Put this question"):
                return Reply("What color is the barrel", "stop")
            return await super().generate(prompt, sampling)

    for engine, by in ((Large(), "model"), (Careless(), "recipe")):
        rows = kept(calibrated(engine, views), views[0], 4)
        assert Counter(row.notes["worded_by"] for row in rows)[by] >= 3


@pytest.mark.parametrize("mistaken", [False, True])
def test_a_large_model_keeps_hard_free_questions_unless_a_premise_is_false(views, mistaken):
    context = calibrated(Large(lore=LORE, mistaken=mistaken), views, tries=20)
    rows = ask(context, views[0], len(LORE)).candidates
    free = {row.question: row.answer for row in rows if not row.reason and row.kind == "free"}
    unmatched = {row.question: row.answer for row in rows if row.reason == UNBALANCED}
    assert free | unmatched == ({} if mistaken else LORE)
    assert ("false premise" in {row.reason for row in rows}) == mistaken


def test_a_row_is_about_what_its_proposal_named(views):
    context = calibrated(Attending(), views)
    for view in views[:4]:
        for row in kept(context, view, 2):
            single = {n for n in named(row.proposal) if n in world(view.digest)}
            single = {name for name in single if world(view.digest)[name].count == 1}
            assert single <= row.program.names


def test_a_name_that_only_the_setting_suggests_is_not_asked_about(views):
    guessed = next(iter(world(views[0].digest)))

    class Suggestible(Attending):
        async def choose(self, prompt, labels):
            box = prompt.views[0].box if prompt.views else (0, 0, 1, 1)
            if guessed in prompt.text and "yes" in labels and box[2] - box[0] < 0.3:
                return Choice({"yes": 0.6, "no": 0.4})
            return await super().choose(prompt, labels)

    named = [
        {name for row in kept(calibrated(engine, views), views[0]) for name in row.program.names}
        for engine in (Attending(), Suggestible())
    ]
    assert named[1] and guessed in named[0] - named[1]


def test_a_later_round_uses_no_set_of_facts_again(views):
    context = calibrated(Attending(), views)
    first = ask(context, views[0], 2)
    earlier = tuple(c for c in first.candidates if not c.reason)
    second = kept(context, views[0], 3, scene=first.scene, earlier=earlier)
    assert second and {c.facts for c in second}.isdisjoint(c.facts for c in earlier)


def test_the_users_boxes_outrank_a_model_that_has_never_heard_of_their_parts(views):
    places = [(0.02 + 0.12 * n, 0.2 + 0.4 * (n % 2)) for n in range(8)]
    bolts = [Thing("bolt", (x, y, x + 0.1, y + 0.2), SURE, "boxes", True) for x, y in places]
    nut = Thing("nut", (0.42, 0.47, 0.48, 0.53), SURE, "boxes", True)
    for count in (8, None):
        labels = (
            Group("bolt", SURE, "boxes", count, SURE * bool(count), tuple(bolts)),
            Group("nut", SURE, "boxes", things=(nut,)),
        )
        rows = kept(context_of(Scripted()), views[0], 12, labels=labels)
        assert rows and all(row.program.names <= {"bolt", "nut"} for row in rows)
        assert any("count of bolt" in row.facts for row in rows) == bool(count)


@pytest.mark.parametrize(("engine", "tells"), [(Attending(), False), (Large(), True)])
def test_only_a_model_that_draws_boxes_gives_colours_to_the_users(engine, tells, views):
    name, thing = next(iter(world(views[0].digest).items()))
    labelled = Thing(name, boxes(thing)[0], SURE, "boxes", True)
    labels = (Group(name, SURE, "boxes", things=(labelled,)),)
    [found] = ask(calibrated(engine, views), views[0], labels=labels).scene.measured.things
    assert found.colour == (thing.colour if tells else "")


@pytest.mark.parametrize("habit", HABITS)
def test_check_tells_true_wrong_and_ill_posed_rows_apart(habit, views):
    view, context = views[0], context_of(Scripted(**HABITS[habit]))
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
        (f"Does the {name} sit toward the left or the right of the frame?", side): None,
        (f"Is the {missing} on the left or right?", "left"): "false premise",
        (f"What color is the {name}?", thing.colour.upper()): None,
        (f"Is the {name} {thing.colour}?", "yes"): None,
        (f"What color is the {name}?", f"not {thing.colour}"): "the image gives another answer",
        (f"What color is the {several}?", "red"): "more than one such thing",
        ("Which color has milk?", "white"): "answer not confirmed",
    }
    assert {row: check(context, view, *row).reason for row in expected} == expected


def test_check_confirms_a_side_by_attention_without_cropping_the_spot(views):
    context = calibrated(engine := Attending(), views)
    name, thing = next(iter(world(views[7].digest).items()))
    sides = ("left", "right") if thing.x < 0.5 else ("right", "left")
    engine.prompts.clear()
    found = [check(context, views[7], f"Is the {name} on the left or right?", s) for s in sides]
    assert [row.reason for row in found] == [None, "the image gives another answer"]
    shown = {view for prompt in engine.prompts for view in prompt.views}
    assert {(view.box, view.covered) for view in shown} <= {(box, None) for box in (WHOLE, *HALVES)}


@pytest.mark.parametrize(
    ("right", "wrong", "stands"), [(0, 2, False), (1, 2, True), (1, 9, False), (3, 7, True)]
)
def test_check_confirms_a_row_by_its_other_answers_or_its_votes(right, wrong, stands, views):
    name, thing = next(iter(world(views[0].digest).items()))
    answers = (thing.colour,) * right + ("mauve",) * wrong
    row = check(context_of(Scripted()), views[0], f"What color is the {name}?", "mauve", answers)
    assert row.reason == (None if stands else "the image gives another answer")


def test_thresholds_follow_the_models_confidence_and_not_how_alike_the_scenes_are(
    views, monkeypatch
):
    usual, sure = (calibrated(Scripted(c), views).thresholds for c in (7, 21))
    assert sure.unit == pytest.approx(3 * usual.unit, rel=0.05)
    monkeypatch.setattr("scripted.world", lambda digest: world("the same shelf"))
    assert calibrated(Scripted(7), views).thresholds == usual


def test_a_model_that_ignores_the_image_keeps_nothing(views):
    context = calibrated(Scripted(blind=True), views)
    assert set(context.thresholds.dropped) == set(SKILLS) and not kept(context, views[0])


def test_the_self_test_catches_a_model_that_sees_everything_everywhere(views):
    class Suggestible(Scripted):
        async def choose(self, prompt, labels):
            if prompt.views and prompt.views[0].digest in [view.digest for view in views[3:6]]:
                for digest in (view.digest for view in views):
                    if set(named(prompt.text)) & set(world(digest)):
                        prompt = replace(prompt, views=(replace(prompt.views[0], digest=digest),))
                        break
            return await super().choose(prompt, labels)

    assert self_test(views[:6], context_of(Suggestible())).planted["false facts"].through > 0


def test_a_choice_with_no_mass_on_its_labels_passes_nothing(views):
    class Mute(Scripted):
        async def choose(self, prompt, labels):
            return Choice({label: 0.01 * (label == labels[0]) for label in labels})

    assert [c.reason for c in ask(context_of(Mute()), views[0]).candidates] == ["would not choose"]


def test_no_proposal_is_made_past_the_quota_and_no_opening_is_forced(views):
    engine = Scripted()
    candidates = ask(context_of(engine), views[0], quota=1).candidates
    assert [c.reason is None for c in candidates] == [False] * (len(candidates) - 1) + [True]
    asking = [prompt for prompt in engine.prompts if prompt.text.startswith("Ask")]
    assert len(asking) == len(candidates) and not any(prompt.opening for prompt in asking)


def test_focus_and_examples_reach_the_prompts_as_text(views):
    engine = Scripted()
    context = context_of(engine, focus="prices in $dollars and {braces}")
    ask(replace(context, examples=("Which shelf is bare?",)), views[0])
    asking = [p.text for p in engine.prompts if p.text.startswith(("Ask", "Make"))]
    assert asking and all(context.settings.focus in t and "shelf is bare" in t for t in asking)


def test_a_focus_chooses_the_things_and_examples_the_skills(views):
    name = next(iter(world(views[0].digest)))
    context = calibrated(Attending(), views, focus=f"{name}s and their colours")
    rows = kept(context, views[0])
    assert len(rows) > 2 and all(name in row.program.names for row in rows)
    context = replace(context, settings=Settings())
    steered = replace(context, examples=("Is the cup above or below the pan?",))
    heights = [
        sum(row.kind == "height" for view in views for row in kept(one, view, 2))
        for one in (context, steered)
    ]
    assert heights[1] > heights[0] + 2


def test_a_page_is_never_mirrored_and_gets_no_program(views):
    class Page(Scripted):
        async def choose(self, prompt, labels):
            if "Is this" in prompt.text:
                yes = 0.99 if "page" in prompt.text else 0.01
                return Choice({"yes": yes, "no": 1 - yes})
            return await super().choose(prompt, labels)

    engine = Page()
    findings = ask(context_of(engine), views[0])
    assert findings.scene.medium == "document" and not any(c.program for c in findings.candidates)
    assert not any(view.mirrored for prompt in engine.prompts for view in prompt.views)


@pytest.mark.parametrize(
    ("question", "written", "meant"),
    [
        (f"{POLITE}how many dogs are there?", ("count", {"name": " Dogs"}), "How many dogs?"),
        ("How many of the dogs are asleep?", ("count", {"name": "dog"}), ""),
        ("What hue has it?", ("attribute", {"name": ""}), ""),
        ("Why?", ("reason", {"name": "dog"}), ""),
        ("Which?", ("side", {"step": "ranked", "of": {"name": "a"}, "way": "top", "nth": -9}), ""),
    ],
)
def test_a_written_program_must_be_sound_and_ask_the_same(question, written, meant):
    class Hasty(Large):
        def form(self, title, prompt, random):
            return {"program": {"skill": written[0], "things": [written[1]]}}

    context = replace(context_of(Hasty()), thresholds=Thresholds(writes_programs=True))
    assert asyncio.run(to_program(question, (), context)) == ((meant and parse(meant)) or None)


def test_the_grammar_of_programs_compiles():
    from llguidance import LLMatcher

    grammar = LLMatcher.grammar_from_json_schema(Translation.model_json_schema())
    assert LLMatcher.validate_grammar(grammar) == ""


@pytest.mark.parametrize("figure", ["3.5", "1,200", "12"])
def test_a_free_count_is_not_cut_to_its_first_digit(figure, views):
    class Reading(Large):
        async def choose(self, prompt, labels):
            if "0" in labels:
                return Choice({label: float(label == figure[0]) for label in labels})
            return await super().choose(prompt, labels)

    question = "How many units were sold in March?"
    context = calibrated(Large(), views)
    context = replace(context, models=Roles.solo(Reading(lore={question: figure})))
    assert [row.answer for row in kept(context, views[0], 1)] == [figure]


def test_one_unusable_reading_costs_only_its_own_thing(views):
    name, *others = world(views[0].digest)

    class Stubborn(Attending):
        async def choose(self, prompt, labels):
            mute = name in prompt.text and prompt.views[0].box != (0, 0, 1, 1)
            return (
                Choice(dict.fromkeys(labels, 0)) if mute else await super().choose(prompt, labels)
            )

    assert set(ask(calibrated(Stubborn(), views), views[0]).scene.facts) == set(others)


def test_proposals_that_stand_as_they_are_share_no_facts(views):
    things = world(views[0].digest)
    a, b = next((a, b) for a, b in combinations(list(things)[:3], 2) if things[a].x != things[b].x)
    lore = dict.fromkeys([f"Is the {a} left of the {b}?", f"Is the {b} left of the {a}?"], "no")
    context = calibrated(Large(lore=lore), views, rewrite=False)
    assert len(kept(context, views[0])) == 1

"""What the gate calls better."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from scripted import Scripted

import askance
from askance.evaluation.answers import Marked, mark
from askance.evaluation.gains import Replies, gain
from askance.evaluation.intervals import compare
from askance.images.views import View
from askance.inputs.pairs import Pair
from askance.prompts import Prompts
from askance.runs.gate import compare_models
from askance.runs.roles import RoleHosts
from askance.runs.scores import stored_scores
from askance.runs.store import Store
from askance.settings import Settings, Training
from askance.training.examples import to_examples
from askance.training.job import Job

SIDES = ("left", "right")


def exam(answers, views=None):
    views = views or [View(Path(), str(number)) for number in range(len(answers))]
    return [
        Pair(view, "Left or right?", answer, among=SIDES, row={"kind": "side"})
        for view, answer in zip(views, answers, strict=True)
    ]


def replies(pairs, model):
    return [Replies(*[mark(pair, model(pair.answer))] * 2) for pair in pairs]


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (lambda _: "right", lambda _: "left", "undecided"),
        (lambda answer: SIDES[answer == "left"], lambda _: "left", "undecided"),
        (lambda _: "", lambda answer: answer, "undecided"),
        (lambda _: "left", lambda answer: answer, "better"),
        (lambda answer: answer, lambda _: "left", "worse"),
    ],
    ids=["a new bias", "up to chance", "format", "learned", "lost"],
)
def test_only_what_was_learned_is_a_gain(before, after, verdict):
    pairs = exam(["left"] * 160 + ["right"] * 40)
    assert gain(pairs, replies(pairs, before), replies(pairs, after)).verdict == verdict


def test_a_benchmark_keeps_its_scores_but_a_new_bias_is_no_gain():
    pairs = [replace(pair, among=()) for pair in exam(["yes"] * 160 + ["no"] * 40)]
    found = gain(pairs, replies(pairs, lambda _: "no"), replies(pairs, lambda _: "yes"))
    assert (found.after, found.verdict) == (pytest.approx(0.8), "undecided")


def test_a_known_skill_does_not_hide_that_another_only_rose_to_chance():
    pairs = exam(SIDES * 200)
    pairs[200:] = [replace(pair, row={"kind": "order"}) for pair in pairs[200:]]
    known = replies(pairs[200:], lambda answer: answer)
    wrong = replies(pairs[:200], lambda answer: SIDES[answer == "left"])
    found = gain(pairs, wrong + known, replies(pairs[:200], lambda _: "left") + known)
    assert found.difference.low > 0 and found.verdict == "undecided"


def test_straying_from_the_options_is_a_loss_only_if_it_is_new():
    pairs = exam(SIDES * 20)
    known = replies(pairs, lambda answer: answer)
    strays = [replace(one, free=mark(pairs[0], "up")) for one in known]
    assert [gain(pairs, old, strays).verdict for old in (strays, known)] == ["undecided", "worse"]


def test_an_adapter_trained_on_shuffled_answers_is_not_called_better(tmp_path, small, views):
    shown = [replace(views[n % 4], digest=str(n)) for n in range(60)]
    pairs, prompts = exam(SIDES * 30, shown), Prompts()
    shuffled = exam(Random(0).sample(SIDES * 30, 60), shown)
    roles = RoleHosts(Settings(model=str(small["model"])))
    training = Training(epochs=6, learning_rate=1e-2, tuning="full")
    Job(roles.local, None, to_examples(shuffled, "answering", prompts), training).run(
        tmp_path / "m"
    )
    hosts = roles.local, roles.local.tuned(tmp_path / "m")
    with closing(Store(tmp_path)) as store:
        whole, skills = compare_models(*hosts, {"exam": pairs}, roles, prompts, store)
        free = [stored_scores(host, roles, pairs, prompts, store, "") for host in hosts]
        held = stored_scores(hosts[0], roles, pairs, prompts, store, "", held=True)
    assert all(isinstance(one, Marked) and one.reply.lower().endswith(SIDES) for one in held)
    naive = compare(*([one.score for one in marks] for marks in free), range(60))
    assert naive.verdict == "better"
    assert whole["exam"].verdict == skills["exam"]["side"].verdict != "better"


def test_the_exam_has_the_rows_that_the_base_model_knew(photos, tmp_path, script, small, rows):
    from askance.recipes.grounded import deepen

    script.tuned = Scripted()
    options = {"limit": 4, "held_out": 0.5, "rounds": 1, **small}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(deepen.WEIGHTS, ("presence", False), 1e3)
        patch.setattr("askance.recipes.grounded.stages.EASY", 0)
        summary = askance.evolve(photos, tmp_path / "run", **options)
    tested = {row["image"] for row in rows(tmp_path / "run/round-1/test.jsonl")}
    rejected = rows(tmp_path / "run/round-1/rejected.jsonl")
    easy = {r["question"] for r in rejected if r["reason"] == "too easy" and r["image"] in tested}
    assert easy and easy <= {prompt.text.split("\n")[0] for prompt in script.tuned.prompts}
    skills = summary.rounds[0].trained.skills
    assert "presence" in skills["agreement"] and "height" in skills["collages"]
    assert "Each skill, before and after round 1" in (tmp_path / "run/report.html").read_text()

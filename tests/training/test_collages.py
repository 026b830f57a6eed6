"""Collages, against their own pixels."""

import shutil
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scripted import Scripted, named

import askance
from askance.engines.base import Reply
from askance.facts.records import Facts, Group, Thing
from askance.images.views import WHOLE, View, shared
from askance.inputs.reviews import Opinion, Reviews
from askance.programs.evaluation import evaluate
from askance.programs.parsing import parse
from askance.recipes.records import Asked, Scene
from askance.training.collages import arrange
from askance.training.cutouts import Cutout, cutouts_of
from askance.training.drills import ON_COLLAGES, collage_drills

PAINTS = {"dog": (255, 0, 255), "lamp": (0, 255, 255), "kite": (0, 0, 0), "boat": (255, 255, 255)}


def test_answers_are_those_of_the_pixels(tmp_path):
    from scipy import ndimage

    views = {name: View(tmp_path / f"{name}.png", name) for name in PAINTS}
    for name, paint in PAINTS.items():
        Image.new("RGB", (60, 40), paint).save(views[name].path)
    cutouts, kinds = [Cutout(name, name, aspect=1.5) for name in PAINTS], set()
    for seed in range(12):
        collage = arrange(cutouts, seed)
        pixels, groups = np.array(collage.pixels(views), int), []
        for name, paint in PAINTS.items():
            blobs = ndimage.find_objects(ndimage.label(abs(pixels - paint).max(-1) < 20)[0])
            edges = [np.array([x.start, y.start, x.stop, y.stop]) / len(pixels) for y, x in blobs]
            things = tuple(Thing(name, tuple(box), 9, "", True) for box in edges)
            groups.append(Group(name, 9 if things else -9, "", len(things), 9, things))
        for drill in collage_drills(collage, lambda: views["dog"], {}):
            if (program := parse(drill.question)).names <= PAINTS.keys():
                assert evaluate(program, Facts(tuple(groups)), False).answer == drill.answer
                assert drill.answer in drill.among
                kinds.add(program.skill)
    assert kinds == set(ON_COLLAGES)


@pytest.mark.parametrize("aspect", [0.26, 1, 3.9])
def test_pieces_lie_apart_and_none_could_be_taken_for_another(aspect):
    cutouts = [
        Cutout("horse", "a", aspect=aspect, also=("jockey", "man")),
        Cutout("woman", "b", aspect=aspect),
        Cutout("cup", "c", aspect=aspect, also=("wooden table", "star")),
        Cutout("desk", "d", aspect=aspect),
        *(Cutout("can", digest, aspect=aspect) for digest in "ef"),
    ]
    for seed in range(60):
        pieces = arrange(cutouts, seed).pieces
        assert all(0 <= at <= 1 for piece in pieces for at in piece.box)
        assert not any(shared(one.box, other.box) for one, other in combinations(pieces, 2))
        names = {piece.cutout.name for piece in pieces}
        assert len(names) == len({piece.cutout for piece in pieces}) >= 3
        assert not any(
            {*pair} <= names for pair in (("horse", "woman"), ("cup", "desk"), ("cup", "star"))
        )


def test_only_sure_things_that_stand_alone_are_cut_out():
    def group(name, margin, *boxes, sized=False):
        things = tuple(Thing(name, box, margin, "", sized) for box in boxes)
        return Group(name, 2, "probes", max(1, len(things)), margin, things)

    groups = (
        group("dog", 1.2, (0.1, 0.1, 0.3, 0.3)),
        group("fox", 0.9, (0.6, 0.1, 0.8, 0.3)),
        group("jar", 9, (0.1, 0.6, 0.3, 0.9), (0.3, 0.6, 0.5, 0.9), sized=True),
        group("bus", 2),
        group("sofa", 2),
    )
    scene = Scene(caption="A bus in the rain.", measured=Facts(groups))
    dog, bus = cutouts_of(Asked(View(Path("a"), "a"), False, scene, []))
    assert (dog.name, bus.name, bus.box) == ("dog", "bus", WHOLE) and "fox" in dog.also


def test_collages_are_cut_from_training_images_and_stay_as_images_join(
    photos, tmp_path, script, small, rows
):
    def collages():
        drills = rows(run / "round-1/drills.jsonl")
        return [drill for drill in drills if drill["source"] == "collage"]

    run, options = tmp_path / "run", {"collages": 6, "held_out": 0.4, **small}
    askance.ask(photos, run, limit=5, **options)
    before = collages()
    sources = {digest for drill in before for digest in drill["cut_from"].values()}
    taught = {row["image_digest"] for row in rows(run / "round-1/questions.jsonl")}
    assert sources and sources <= taught and len({drill["image"] for drill in before}) == 6
    shutil.rmtree(run / "drill-images")
    askance.ask(photos, run, limit=7, **options)
    assert collages() == before and all((run / "round-1" / d["image"]).exists() for d in before)


def test_a_dropped_row_takes_its_things_out_of_the_collages_drills(
    photos, tmp_path, script, small, rows, taught
):
    run, options = tmp_path / "run", {"collages": 6, "limit": 2, "per_image": 2, **small}
    askance.ask(photos, run, **options)
    row = rows(run / "round-1/questions.jsonl")[0]
    doubted = {(name, row["image_digest"]) for name in named(row["question"])}
    stands = {
        (Path(drill["image"]).name, drill["question"]): doubted.isdisjoint(
            drill["cut_from"].items()
        )
        for drill in rows(run / "round-1/drills.jsonl")
        if drill["source"] == "collage"
    }
    shown = {key: row[key] for key in ("id", "question", "answer")}
    Reviews(run).add(Opinion(**shown, rater="a", verdict="drop"))
    askance.train(run, tmp_path / "model", **small)
    askance.evolve(photos, run, rounds=1, **options)
    asked = {(e.prompt.views[0].path.name, e.prompt.text.split("\n")[0]) for e in taught[0]}
    assert taught[0] == taught[1] and {key: key in asked for key in stands} == stands
    assert set(stands.values()) == {True, False}
    asking = [e.target for e in taught[0] if e.prompt.text.startswith("Ask")]
    assert len(asking) > 2 and all(len(named(target)) > 1 for target in asking)


def test_a_skill_that_the_model_has_is_not_drilled(
    photos, tmp_path, script, small, rows, monkeypatch
):
    truths = {}

    def noted(*arguments):
        drills = collage_drills(*arguments)
        truths.update({(d.view.digest, d.question): d for d in drills})
        return drills

    @dataclass
    class Counting(Scripted):
        async def generate(self, prompt, sampling):
            key = prompt.views and prompt.views[0].digest, prompt.text.split("\n")[0]
            if key in truths and truths[key].row["kind"] == "count":
                return Reply(truths[key].answer, "end")
            return await super().generate(prompt, sampling)

    monkeypatch.setattr("askance.runs.drilling.collage_drills", noted)
    script.base = Counting()
    [round] = askance.ask(photos, tmp_path / "run", limit=3, collages=10, **small).rounds
    kinds = {row.get("kind") for row in rows(tmp_path / "run/round-1/drills.jsonl")}
    assert round.skills["count"] == 1 and round.skills["height"] < 0.5
    assert "height" in kinds and kinds.isdisjoint({"count", "nearest"})


def test_a_learned_skill_is_rehearsed_and_one_that_the_base_model_had_is_not():
    def kinds(scores, at_first):
        collages = (arrange([], seed) for seed in range(8))
        found = (collage_drills(c, lambda: View(Path(), ""), scores, at_first) for c in collages)
        return Counter(drill.row["kind"] for some in found for drill in some)

    first = {"order": 1, "height": 0.5, "nearest": 0.2}
    before, after = kinds(first, first), kinds(first | {"height": 1}, first)
    assert before["height"] > 8 >= after["height"] > 0 == before["order"] == after["order"]
    assert after["nearest"] > before["nearest"] == 0

import asyncio
import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
import tiny
from PIL import Image, ImageEnhance
from scripted import Scripted, world

import askance
from askance import disk
from askance.engines import cache
from askance.engines.base import Reply
from askance.engines.concurrency import run_each
from askance.engines.embedded.sources import locate, read_card
from askance.images.find import identify
from askance.training import loop


def outputs(out):
    return {str(path.relative_to(out)): path.read_bytes() for path in out.glob("round-*/*.jsonl")}


def asked_about(engine):
    return {view.path.name for prompt in engine.prompts for view in prompt.views}


def test_evolve_writes_each_round_and_the_trained_model_proposes_the_next(
    photos, tmp_path, script, small, rows
):
    summary = askance.evolve(photos, tmp_path / "run", rounds=2, per_image=2, **small)
    first, second = summary.rounds
    assert (summary.images_used, summary.images_held_out, summary.images_asked) == (20, 2, 20)
    assert second.proposed_by == first.trained.model == second.trained.trained_from
    assert first.proposed_by == second.checked_by == second.rewritten_by == summary.model
    assert locate(tmp_path / "run/round-1/model").identity == second.proposed_by.identity
    assert locate(tmp_path / "run/model").identity == second.trained.model.identity
    assert {p.text.split()[0] for p in script.tuned.prompts if "single word" not in p.text} == {
        "Ask"
    }

    kept = [row for n in (1, 2) for row in rows(tmp_path / f"run/round-{n}/questions.jsonl")]
    assert len(kept) == first.kept + second.kept == len({(r["image"], r["question"]) for r in kept})
    assert all(row["kind"] and row["proposal"] and row["figures"] for row in kept)
    assert all(row["reason"] for row in rows(tmp_path / "run/round-2/rejected.jsonl"))
    assert first.proposed == first.kept + first.test + sum(first.rejected.values())


def test_no_probe_is_put_twice_in_the_self_test_and_two_rounds(photos, tmp_path, script, small):
    askance.evolve(photos, tmp_path / "run", rounds=2, limit=8, **small)
    probes = [p for p in script.base.prompts if p.views and p.text.startswith("Answer yes or no")]
    assert len(probes) == len(set(probes)) > 100
    assert [path.name for path in (tmp_path / "run").glob("*.sqlite")] == ["run.sqlite"]


def test_the_cache_of_replies_stops_at_its_cap_and_still_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 200_000)
    memory = cache.ReplyCache(tmp_path)

    async def recall(number):
        return await memory.recall(str(number), lambda: asyncio.sleep(0, Reply(str(number), "end")))

    replies = run_each(recall, range(6000), 1)
    memory.close()
    assert [reply["text"] for reply in replies] == list(map(str, range(6000)))
    assert 50_000 < (tmp_path / cache.FILE).stat().st_size < 210_000


def test_held_out_images_are_never_trained_on(photos, tmp_path, script, small, rows, monkeypatch):
    taught, losses = set(), loop.partial_losses

    def watched(model, batch, *how):
        taught.update(str(example.prompt.views[0].path) for example in batch)
        return losses(model, batch, *how)

    monkeypatch.setattr(loop, "partial_losses", watched)
    askance.evolve(photos, tmp_path / "run", rounds=2, **small)
    tested = {row["image"] for row in rows(tmp_path / "run/round-1/test.jsonl")}
    taught = {image for image in taught if "collage-" not in image}
    assert (len(tested), len(taught), tested & taught) == (2, 18, set())


def test_a_finished_run_repeats_without_loading_a_model_even_after_a_move(
    photos, tmp_path, script, small
):
    askance.evolve(photos, tmp_path / "run", limit=10, **small)
    before, model = outputs(tmp_path / "run"), read_card(tmp_path / "run/model")
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    script.loaded.clear()
    assert askance.evolve(photos, moved, limit=10, **small).images_asked == 0
    assert (script.loaded, outputs(moved), read_card(moved / "model")) == ([], before, model)
    assert json.loads((moved / "summary.json").read_text())["images_asked"] == 0


@pytest.mark.parametrize("recipe", ["grounded", "paper"])
def test_results_do_not_depend_on_how_many_images_are_in_flight(
    recipe, photos, tmp_path, script, small
):
    for width in (8, 3):
        script.base = Scripted(width=width)
        askance.ask(photos, tmp_path / str(width), recipe=recipe, **small)
    assert outputs(tmp_path / "8") == outputs(tmp_path / "3")


KILLED = """
import os, signal, sys, askance, scripted
from askance.engines.embedded import local
from askance.runs import drilling
from askance.runs.store import Store
drilling.MOST = 2
local.EmbeddedEngine, add, done = lambda model: scripted.Scripted(), Store.add_findings, []
def dying(*arguments):
    add(*arguments)
    done.append(1)
    if len(done) == 7:
        os.kill(os.getpid(), signal.SIGKILL)
Store.add_findings = dying
askance.ask(*sys.argv[1:3], model=sys.argv[3])
"""


def test_a_run_killed_after_7_of_20_images_loses_and_repeats_nothing(
    photos, tmp_path, script, small
):
    command = [sys.executable, "-c", KILLED, photos, tmp_path / "killed", small["model"]]
    killed = subprocess.run(
        command,
        cwd=Path(tiny.__file__).parent,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    assert killed.returncode == -signal.SIGKILL
    assert askance.ask(photos, tmp_path / "killed", **small).images_asked == 13
    assert len({name for name in asked_about(script.base) if "collage-" not in name}) == 13
    askance.ask(photos, tmp_path / "whole", **small)
    assert outputs(tmp_path / "killed") == outputs(tmp_path / "whole")


def test_a_run_stopped_in_training_asks_nothing_again(photos, tmp_path, script, small, monkeypatch):
    steps, losses = [], loop.partial_losses

    def dying(model, batch, *how):
        steps.append(batch)
        if len(steps) == 3:
            raise KeyboardInterrupt
        return losses(model, batch, *how)

    monkeypatch.setattr(loop, "partial_losses", dying)
    monkeypatch.setattr(loop, "WORK_PER_SAVE", 0)
    with pytest.raises(KeyboardInterrupt):
        askance.evolve(photos, tmp_path / "run", rounds=1, limit=4, **small)
    assert askance.evolve(photos, tmp_path / "run", rounds=1, limit=4, **small).images_asked == 0
    assert len(steps) == read_card(tmp_path / "run/model")["steps"] + 1
    assert not list((tmp_path / "run").glob("round-1/training-*"))


def test_added_images_redo_none_and_are_all_trained_on(photos, tmp_path, script, small, rows):
    small |= {"per_image": 2}
    before = askance.evolve(photos, tmp_path / "run", **small)
    kept = rows(tmp_path / "run/round-2/questions.jsonl")
    added = tiny.save_images(photos, 3, start=20)
    script.base.prompts.clear()
    after = askance.evolve(photos, tmp_path / "run", **small)
    assert after.images_asked == 3
    asking = [prompt for prompt in script.base.prompts if prompt.text.startswith("Ask")]
    assert {prompt.views[0].path for prompt in asking} == set(added)
    assert after.rounds[0].trained == before.rounds[0].trained
    assert sum(r.trained.pairs for r in after.rounds) == sum(r.kept for r in after.rounds)
    assert rows(tmp_path / "run/round-2/questions.jsonl")[:5] == kept[:5]


def test_other_settings_are_refused_by_name_and_nothing_is_touched(photos, tmp_path, script, small):
    out = tmp_path / "run"
    askance.evolve(photos, out, rounds=1, limit=4, **small)
    before = outputs(out)
    other = tiny.save_model("idefics3", tmp_path / "other", seed=1)
    for change, named in [
        ({"model": other}, "the model's weights"),
        ({"recipe": "paper"}, "recipe was 'grounded' and is now 'paper'"),
        ({"seed": 1}, "seed was 0"),
        ({"tuning": "full"}, "tuning was 'lora'"),
    ]:
        with pytest.raises(askance.UserError, match=named):
            askance.evolve(photos, out, rounds=1, limit=4, **small | change)
    with pytest.raises(askance.UserError, match="evolve --rounds 1"):
        askance.ask(photos, out, limit=4, **small)
    assert outputs(out) == before
    copy = shutil.copytree(small["model"], tmp_path / "copy")
    assert askance.evolve(photos, out, rounds=1, limit=4, model=copy).images_asked == 0


def test_a_second_process_and_other_peoples_files_are_refused(photos, tmp_path, script, small):
    with (
        disk.owning(tmp_path / "run", ()),
        pytest.raises(askance.UserError, match=f"{os.getpid()}"),
    ):
        askance.ask(photos, tmp_path / "run", **small)
    (tmp_path / "mine/model").mkdir(parents=True)
    (tmp_path / "mine/model/notes.txt").touch()
    with pytest.raises(askance.UserError, match="would be overwritten"):
        askance.evolve(photos, tmp_path / "mine", **small)


def test_a_later_format_is_refused(photos, tmp_path, script, small):
    askance.ask(photos, tmp_path / "run", limit=1, **small)
    sqlite3.connect(tmp_path / "run/run.sqlite").execute("PRAGMA user_version = 99")
    with pytest.raises(askance.UserError, match="format 99"):
        askance.ask(photos, tmp_path / "run", limit=1, **small)


@pytest.mark.parametrize("room", [60_000, 300_000], ids=["while asking", "while training"])
def test_a_full_disk_is_a_clear_error_and_the_run_resumes(
    room, photos, tmp_path, script, small, capsys
):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(
            askance.StorageError, match="run.sqlite" if room < 1e5 else "checkpoint"
        ):
            askance.evolve(photos, tmp_path / "run", rounds=1, **small)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    summary = askance.evolve(photos, tmp_path / "run", rounds=1, **small)
    assert summary.images_asked < 20 and summary.rounds[0].images == 20 and summary.best


@dataclass
class Damaged(Scripted):
    def answer(self, text, seen):
        return "banana"


@pytest.mark.parametrize("recipe", ["grounded", "paper"])
def test_a_round_that_damages_the_model_is_reported_and_only_grounded_gates(
    recipe, photos, tmp_path, script, small
):
    script.tuned = Damaged()
    summary = askance.evolve(photos, tmp_path / "run", recipe=recipe, held_out=0.4, **small)
    first, second = summary.rounds
    assert first.trained.verdict == "worse" and first.trained.comparisons["agreement"].after == 0
    assert (second.proposed_by == summary.best == summary.model) == (recipe == "grounded")
    if recipe == "grounded":
        from safetensors.torch import load_file

        adapter = load_file(tmp_path / "run/model/adapter_model.safetensors")
        assert not any(weight.any() for name, weight in adapter.items() if "lora_B" in name)


def test_a_drop_on_the_users_benchmark_sets_a_round_aside(photos, tmp_path, script, small):
    @dataclass
    class Forgetful(Scripted):
        def answer(self, text, seen):
            return "banana" if "Tell" in text else super().answer(text, seen)

    script.tuned = Forgetful()
    others = [*tiny.save_images(tmp_path / "labelled", 8, start=40), *sorted(photos.iterdir())[:5]]
    things = {path: next(iter(world(identify(path).digest).items())) for path in others}
    lines = [
        json.dumps({"image": str(path), "question": f"Tell the {name}'s color", "answer": t.colour})
        for path, (name, t) in things.items()
    ]
    (tmp_path / "bench.jsonl").write_text("\n".join(lines))
    options = {"rounds": 1, "benchmark": tmp_path / "bench.jsonl", **small}
    summary = askance.evolve(photos, tmp_path / "run", **options)
    results = summary.rounds[0].trained.comparisons
    assert (results["agreement"].difference.mean, results["benchmark"].difference.mean) == (0, -1)
    assert summary.best == summary.model
    trained_on = (tmp_path / "run/round-1/questions.jsonl").read_text()
    assert "019.png" in trained_on or "018.png" in trained_on
    assert not any(str(path) in trained_on for path in others)


def test_a_budget_is_spread_and_images_past_it_cost_nothing(photos, tmp_path, script, small, rows):
    summary = askance.ask(photos, tmp_path / "few", pairs=5, recipe="paper", held_out=0.0, **small)
    assert (
        len(asked_about(script.base)) == summary.rounds[0].proposed == summary.rounds[0].kept == 5
    )
    assert "sample" in summary.notes[0]
    [shared] = askance.ask(
        photos, tmp_path / "both", pairs=4, recipe="paper", held_out=0.25, **small
    ).rounds
    assert (shared.kept, shared.test) == (3, 1)
    askance.ask(photos, tmp_path / "more", pairs=30, recipe="paper", held_out=0.0, **small)
    images = [row["image"] for row in rows(tmp_path / "more/round-1/questions.jsonl")]
    assert len(images) == 30 and {images.count(image) for image in images} == {1, 2}


def test_copies_and_burst_frames_stay_on_one_side_when_added_later_too(
    tmp_path, script, small, rows
):
    def frame(path, shift):
        with Image.open(path) as image:
            moved = image.crop((shift, shift, image.width, image.height))
        ImageEnhance.Brightness(moved).enhance(1.05).save(path.with_suffix(f".{shift}.jpg"))

    originals = tiny.save_images(tmp_path / "photos", 8)
    for shift in (0, 2):
        for path in originals:
            frame(path, shift)
        askance.ask(tmp_path / "photos", tmp_path / "run", held_out=0.4, recipe="paper", **small)
        train, test = (
            {Path(row["image"]).name[:3] for row in rows(tmp_path / f"run/round-1/{name}.jsonl")}
            for name in ("questions", "test")
        )
        assert (len(train), len(test), train & test) == (5, 3, set())


def test_a_split_by_subfolder_holds_out_whole_subfolders(tmp_path, script, small, rows):
    for index in range(3):
        tiny.save_images(tmp_path / f"photos/shop {index}", 4, start=4 * index)
    askance.ask(tmp_path / "photos", tmp_path / "run", split="subfolder", recipe="paper", **small)
    tested = {row["image"] for row in rows(tmp_path / "run/round-1/test.jsonl")}
    assert len(tested) == 4 and len({Path(image).parent for image in tested}) == 1


def test_broken_files_and_copies_are_named_and_the_run_goes_on(photos, script, small):
    Image.open(photos / "000.png").save(photos / "half.jpg")
    (photos / "half.jpg").write_bytes((photos / "half.jpg").read_bytes()[:900])
    (photos / "empty.PNG").touch()
    (photos / "notes.jpg").write_text("not a picture")
    (photos / "._000.png").write_text("litter")
    (photos / "loop").symlink_to(photos)
    shutil.copy(photos / "001.png", photos / "copy.png")
    for _ in range(2):  # The second time, the run's own thumbnails lie among the photos.
        summary = askance.ask(photos, photos, **small)
        names = {Path(entry.path).name for entry in summary.skipped}
        assert (summary.images_used, names) == (
            20,
            {"half.jpg", "empty.PNG", "notes.jpg", "copy.png"},
        )


def test_a_round_that_keeps_nothing_says_why(photos, tmp_path, script, small):
    class Silent(Scripted):
        async def generate(self, prompt, sampling):
            return Reply("", "end")

    script.base = Silent()
    summary = askance.ask(photos, tmp_path / "run", limit=3, **small)
    assert "no more sure facts" in summary.notes[0] and "--model" in summary.notes[0]
    with pytest.raises(askance.UserError, match="kept no question"):
        askance.evolve(photos, tmp_path / "run", limit=3, **small)


def test_it_runs_inside_a_notebooks_event_loop(photos, tmp_path, script, small):
    async def cell():
        return askance.ask(photos, tmp_path / "run", limit=2, **small)

    assert asyncio.run(cell()).rounds[0].kept


def test_after_training_diverges_a_lower_rate_resumes_the_run(photos, tmp_path, script, small):
    options = {"rounds": 1, "limit": 3, "tuning": "full", **small}
    with pytest.raises(askance.UserError, match="diverged"):
        askance.evolve(photos, tmp_path / "run", learning_rate=1e37, **options)
    summary = askance.evolve(photos, tmp_path / "run", learning_rate=1e-4, **options)
    assert summary.images_asked == 0 and summary.best.name == "round-1/model"


def test_later_rounds_ask_what_is_new_until_the_folder_is_exhausted(
    photos, tmp_path, script, small, rows
):
    summary = askance.evolve(
        photos, tmp_path / "run", rounds=20, limit=2, per_image=2, collages=0, **small
    )
    *fruitful, last = summary.rounds
    assert 1 < len(fruitful) < 19 and not last.kept and "is exhausted" in summary.notes[0]
    assert summary.best == fruitful[-1].trained.model
    earlier = []
    for round in fruitful:
        kept = rows(tmp_path / f"run/round-{round.number}/questions.jsonl")
        kept = [{row["image"], row["kind"], *row["facts"]} for row in kept]
        assert not any(facts <= old for facts in kept for old in earlier)
        earlier += kept
    assert any(view.box != (0, 0, 1, 1) for p in script.tuned.prompts for view in p.views)


def test_an_exhausted_folder_still_teaches_its_last_collages(
    photos, tmp_path, script, small, taught
):
    summary = askance.evolve(photos, tmp_path / "run", rounds=5, limit=2, **small)
    askance.train(tmp_path / "run", tmp_path / "model", **small)
    _, last = summary.rounds
    assert not last.kept and last.drills["collage"] and summary.best == last.trained.model
    assert Counter(taught[2]) == Counter(taught[0] + taught[1])

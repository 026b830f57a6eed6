import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image, ImageChops, ImageStat
from scripted import named, truth, world

import askance
from askance import disk
from askance.inputs.pairs import read_training_pairs
from askance.inputs.reviews import Opinion, Reviews


def test_a_run_folder_is_taught_as_evolve_teaches_it_and_a_file_as_it_is(
    photos, tmp_path, script, small, taught, rows
):
    run, options = tmp_path / "run", {"limit": 4, "per_image": 2, "held_out": 0.25, **small}
    askance.ask(photos, run, **options)
    file = run / "round-1/questions.jsonl"
    askance.train(file, tmp_path / "from-file", **small)
    askance.train(run, tmp_path / "from-run", **small)
    with pytest.raises(askance.UserError, match="number of examples"):
        askance.train(run, tmp_path / "from-file", **small)
    askance.evolve(photos, run, rounds=1, **options)
    from_file, from_run, evolved = taught[:3]
    assert len(from_file) == 2 * len(rows(file))
    assert from_run == evolved and any(e.prompt.views[0].mirrored for e in from_run)


def test_a_default_export_holds_what_train_teaches_and_shows_the_mirror(
    photos, tmp_path, script, small, taught, rows
):
    run, out = tmp_path / "run", tmp_path / "export"
    askance.ask(photos, run, limit=4, per_image=2, held_out=0.25, **small)
    askance.train(run, tmp_path / "model", **small)
    askance.export(run, out, format="ms-swift")
    exported = rows(out / "train.jsonl")
    assert any(example.prompt.views[0].mirrored for example in taught[0])
    for row, example in zip(exported, taught[0], strict=True):
        said = [message["content"] for message in row["messages"]]
        assert said == [f"<image>\n{example.prompt.text}", example.target]
        with Image.open(out / row["images"][0]) as image:
            shown = example.prompt.views[0]
            apart = max(ImageStat.Stat(ImageChops.difference(image, shown.pixels())).mean)
            assert apart <= 2 * (shown.path.suffix == ".jpg")
    assert len(rows(out / "test.jsonl")) == len(rows(run / "round-1/test.jsonl"))

    (config := tmp_path / "both.toml").write_text('formats = "both"')
    askance.export(run, out, format="ms-swift", config=config, drills=False)
    assert len(rows(out / "train.jsonl")) == 2 * len(rows(run / "round-1/questions.jsonl"))
    assert not list(out.rglob("*-mirrored.*"))
    for source, format in ((run, "csv"), (run / "round-1/questions.jsonl", "trl")):
        with pytest.raises(askance.UserError, match="--drills needs"):
            askance.export(source, tmp_path / "other", format=format, drills=True)


def test_two_rounds_are_taught_from_their_files_with_the_runs_own_settings(
    photos, tmp_path, script, small, taught, rows
):
    (prompts := tmp_path / "prompts").mkdir()
    (prompts / "answer.txt").write_text("$question\nIn brief.")
    run, options = tmp_path / "run", {"limit": 5, "per_image": 2, "seed": 3, "prompts": prompts}
    summary = askance.evolve(photos, run, formats="answering", **options, **small)
    askance.train(run, tmp_path / "model", **small)
    first, second, again = taught
    assert again == first + second
    written = [
        (row["question"], row["answer"])
        for name in ("questions", "drills")
        for file in run.glob(f"round-*/{name}.jsonl")
        for row in rows(file)
    ]
    said = [(e.prompt.text.removesuffix("\nIn brief."), e.target) for e in again]
    assert sorted(said) == sorted(written)
    sources = Counter(row["source"] for row in rows(run / "round-1/drills.jsonl"))
    assert summary.rounds[0].drills == sources and {"fact", "mirror", "caption"} <= set(sources)
    assert f"mirror {sources['mirror']}" in (run / "report.html").read_text()


def test_every_drill_is_true_of_the_picture_that_it_points_to(photos, tmp_path, script, small):
    askance.ask(photos, run := tmp_path / "run", limit=3, **small)
    drills = read_training_pairs(run.rename(tmp_path / "moved") / "round-1/drills.jsonl", tmp_path)
    originals = {drill.view.digest: drill.view for drill in drills}
    assert {"fact", "mirror"} <= {drill.row["source"] for drill in drills}
    for drill in (drill for drill in drills if drill.row["source"] in ("fact", "mirror")):
        things = world(drill.row.get("mirror_of", drill.view.digest))
        if "mirror_of" in drill.row:
            things = {name: replace(thing, x=1 - thing.x) for name, thing in things.items()}
            turned = originals[drill.row["mirror_of"]].mirror().pixels()
            assert max(ImageStat.Stat(ImageChops.difference(drill.view.pixels(), turned)).mean) < 6
        assert drill.answer == truth(drill.question, things) and drill.row["kind"] != "height"


def test_a_drill_can_be_reviewed_and_its_drop_takes_those_on_the_same_things(
    photos, tmp_path, script, small, taught, rows
):
    run, options = tmp_path / "run", {"limit": 2, "per_image": 2, **small}
    askance.ask(photos, run, **options)
    drills, kept = (rows(run / f"round-1/{name}.jsonl") for name in ("drills", "questions"))
    dropped, *_, corrected = (drill for drill in drills if drill["source"] == "fact")
    for drill, verdict in ((dropped, "drop"), (corrected, "correct")):
        shown = {key: drill[key] for key in ("id", "question", "answer")}
        new = {"new_question": drill["question"], "new_answer": "mended"}
        Reviews(run).add(Opinion(**shown, **new, rater="a", verdict=verdict))
    found = askance.review(run, serve=False, drills=True)
    assert (found.rows, found.verdicts) == (len(drills) + len(kept), {"drop": 1, "correct": 1})
    askance.train(run, tmp_path / "model", **small)
    askance.evolve(photos, run, rounds=1, **options)
    assert taught[0] == taught[1] and "mended" in {example.target for example in taught[0]}
    assert not drilled([e for e in taught[0] if not e.prompt.views[0].mirrored], dropped, kept)


def test_a_drill_deleted_by_hand_is_not_taught(photos, tmp_path, script, small, taught, rows):
    askance.ask(photos, run := tmp_path / "run", limit=2, **small)
    drills = rows(file := run / "round-1/drills.jsonl")
    askance.train(run, tmp_path / "before", **small)
    disk.write_rows(file, [drill for drill in drills if drill["source"] != "mirror"])
    askance.train(run, tmp_path / "after", **small)
    assert taught[0] != taught[1] == [e for e in taught[0] if not e.prompt.views[0].mirrored]


def test_a_mirror_goes_with_its_original_and_an_edit_is_not_taken_for_trained(
    photos, tmp_path, script, small, taught, rows
):
    askance.ask(photos, run := tmp_path / "run", limit=2, **small)
    drills = rows(file := run / "round-1/drills.jsonl")
    mirrors = {(d["mirror_of"], d["question"]): d["answer"] for d in drills if "mirror_of" in d}
    drill = next(d for d in drills if (d.get("image_digest"), d["question"]) in mirrors)
    askance.train(run, tmp_path / "before", **small)
    drills[-1]["answer"] = "A picture."
    disk.write_rows(file, drills)
    with pytest.raises(askance.UserError, match="the drills"):
        askance.train(run, tmp_path / "before", **small)
    drill["answer"] = mirrors[drill["image_digest"], drill["question"]]
    disk.write_rows(file, drills)
    askance.train(run, tmp_path / "edited", **small)
    disk.write_rows(file, [other for other in drills if other is not drill])
    askance.train(run, tmp_path / "deleted", **small)
    shown = [
        [
            example.prompt.views[0].mirrored
            for example in examples
            if example.prompt.text.startswith(drill["question"])
            and example.prompt.views[0].digest == drill["image_digest"]
        ]
        for examples in taught
    ]
    assert shown == [[False, True], [False], []]


def test_drills_need_only_the_images_that_are_taught(photos, tmp_path, script, small, rows):
    askance.ask(photos, run := tmp_path / "run", limit=3, collages=0, **small)
    whole = rows(askance.export(run, tmp_path / "whole", format="ms-swift") / "train.jsonl")
    shutil.rmtree(run / "drill-images")
    (tmp_path / "far/away").mkdir(parents=True)
    moved = photos.rename(tmp_path / "far/away/new")
    out = askance.export(run, tmp_path / "moved", format="ms-swift", image_root=moved)
    assert rows(out / "train.jsonl") == whole
    (moved / Path(rows(run / "round-1/questions.jsonl")[-1]["image"]).name).unlink()
    out = askance.export(run, tmp_path / "one", format="ms-swift", image_root=moved, limit=1)
    assert len(list((out / "images/train").glob("*.png"))) == 2


def test_a_paper_run_is_taught_its_rows_alone(photos, tmp_path, script, small, taught, rows):
    run = tmp_path / "run"
    askance.ask(photos, run, recipe="paper", limit=2, **small)
    askance.train(run, tmp_path / "model", **small)
    assert len(taught[0]) == 2 * len(rows(run / "round-1/questions.jsonl"))
    with pytest.raises(askance.UserError, match="needs the grounded recipe"):
        askance.export(run, tmp_path / "export", format="trl", drills=True)


def drilled(examples, row, kept):
    """Those of the row's things that questions on its image name, rows aside."""
    own = (e for e in examples if str(e.prompt.views[0].path) == row["image"])
    asked = {e.prompt.text.split("\n")[0] for e in own} - {r["question"] for r in kept}
    return {name for question in asked for name in named(question)} & set(named(row["question"]))


def test_no_later_round_drills_the_things_of_a_row_that_a_rater_dropped(
    photos, tmp_path, script, small, taught, rows
):
    run, options = tmp_path / "run", {"limit": 2, "per_image": 2, **small}
    askance.evolve(photos, run, rounds=1, **options)
    row = rows(run / "round-1/questions.jsonl")[0]
    shown = {key: row[key] for key in ("id", "question", "answer")}
    Reviews(run).add(Opinion(**shown, rater="a", verdict="drop"))
    askance.evolve(photos, run, rounds=2, **options)
    askance.train(run, tmp_path / "model", **small)
    kept = [row for file in run.glob("round-*/questions.jsonl") for row in rows(file)]
    assert [bool(drilled(examples, row, kept)) for examples in taught] == [True, False, False]


def test_a_row_deleted_by_hand_is_not_drilled_and_one_added_costs_no_other_its_drills(
    photos, tmp_path, script, small, taught, rows, capsys
):
    run = tmp_path / "run"
    askance.ask(photos, run, limit=2, per_image=2, **small)
    kept = rows(file := run / "round-1/questions.jsonl")
    row = kept[0]
    other = next(other for other in kept if other["image"] != row["image"])
    new = next(path for path in photos.iterdir() if str(path) not in (row["image"], other["image"]))
    added = {"image": str(new), "question": "What is it?", "answer": "new"}
    disk.write_rows(file, [*(one for one in kept if one is not row), added])
    askance.train(run, tmp_path / "model", **small)
    assert not drilled(taught[0], row, kept) and drilled(taught[0], other, kept)
    assert "new" in {e.target for e in taught[0]}
    assert "1 rows get no drills" in capsys.readouterr().err

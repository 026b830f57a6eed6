import pytest
from PIL import Image
from scripted import named

import askance
from askance import disk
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


def test_an_export_with_drills_holds_what_train_teaches_and_shows_the_mirror(
    photos, tmp_path, script, small, taught, rows
):
    run, out = tmp_path / "run", tmp_path / "export"
    askance.ask(photos, run, limit=4, per_image=2, held_out=0.25, **small)
    askance.train(run, tmp_path / "model", **small)
    askance.export(run, out, format="ms-swift", drills=True)
    exported = rows(out / "train.jsonl")
    assert any(example.prompt.views[0].mirrored for example in taught[0])
    for row, example in zip(exported, taught[0], strict=True):
        said = [message["content"] for message in row["messages"]]
        assert said == [f"<image>\n{example.prompt.text}", example.target]
        with Image.open(out / row["images"][0]) as image:
            assert image.tobytes() == example.prompt.views[0].pixels().tobytes()
    assert len(rows(out / "test.jsonl")) == len(rows(run / "round-1/test.jsonl"))

    (config := tmp_path / "both.toml").write_text('formats = "both"')
    askance.export(run, out, format="ms-swift", config=config)
    assert len(rows(out / "train.jsonl")) == 2 * len(rows(run / "round-1/questions.jsonl"))
    assert not list(out.rglob("*-mirrored.*"))
    for source, format in ((run, "csv"), (run / "round-1/questions.jsonl", "trl")):
        with pytest.raises(askance.UserError, match="--drills needs"):
            askance.export(source, tmp_path / "other", format=format, drills=True)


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

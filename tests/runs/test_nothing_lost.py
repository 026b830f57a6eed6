"""The user's files, a run's rows and its models, under what people do to folders."""

import errno
import json
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest
import tiny
from PIL import Image, ImageOps

import askance
from askance import disk
from askance.engines.embedded.sources import locate
from askance.images.find import identify
from askance.inputs.pairs import read_training_pairs
from askance.inputs.reviews import Opinion, Reviews
from askance.recipes.recipe import BY_GROUNDING, GROUNDED
from askance.reviewing.rows import read_items


@pytest.fixture
def few(tmp_path):
    tiny.save_images(tmp_path / "home/photos", 5)
    return tmp_path / "home/photos"


@pytest.fixture
def options(script, small):
    return small | {"per_image": 2, "held_out": 0.2}


@pytest.fixture
def run(few, options):
    askance.ask(few, few.with_name("run"), **options)
    return few.with_name("run")


def put(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write("\n ")
    return path.read_bytes()


def taught_by(source, out):
    return {(pair.view.digest, pair.question) for pair in read_training_pairs(source, out)}


def swap(first, second):
    parked = first.rename(first.with_name("parked"))
    second.rename(first)
    parked.rename(second)


@pytest.mark.parametrize(
    "name", ["model/notes.txt", "round-1/model/a/b", "round-1/questions.jsonl", "report.html"]
)
def test_evolve_replaces_no_file_that_the_user_added_or_edited(name, few, run, options, taught):
    theirs = put(run / name)
    with pytest.raises(askance.UserError, match=f"{name} .* would be overwritten"):
        askance.evolve(few, run, rounds=1, **options)
    assert (run / name).read_bytes() == theirs and not taught
    (run / name).unlink()
    assert askance.evolve(few, run, rounds=1, **options).images_asked == 0


def test_files_beside_the_outputs_stay_and_stop_nothing(few, run, options, tmp_path):
    names = "round-1/training-notes.txt", "round-1/mine.jsonl", "report/notes", "replies.sqlite"
    for name in names:
        put(run / name)
    askance.evolve(few, run, rounds=1, **options)
    put(run / "model/README.md")
    askance.evolve(few, run, rounds=1, **options)
    put(tmp_path / "tuned/README.md")
    askance.train(run, tmp_path / "tuned", model=options["model"])
    kept = [*(run / name for name in names), run / "model/README.md", tmp_path / "tuned/README.md"]
    assert {path.read_text() for path in kept} == {"\n "}


@pytest.mark.parametrize("command", [askance.check, askance.eval_answers])
def test_another_commands_lock_is_no_leave_to_overwrite(command, run, small, tmp_path):
    out = askance.export(run, tmp_path / "out", format="csv")
    theirs = put(out / "summary.json")
    with pytest.raises(askance.UserError, match=r"summary\.json is not askance's"):
        command(run, out, **small)
    assert (out / "summary.json").read_bytes() == theirs


def test_a_second_export_keeps_edits_and_takes_away_an_emptied_split(run, tmp_path, rows):
    out = askance.export(run, tmp_path / "out", format="csv")
    theirs = put(out / "train.csv")
    with pytest.raises(askance.UserError, match=r"train\.csv has changed"):
        askance.export(run, out, format="csv")
    assert (out / "train.csv").read_bytes() == theirs
    (out / "train.csv").unlink()
    for row in rows(run / "round-1/test.jsonl"):
        shown = {key: row[key] for key in ("id", "question", "answer")}
        Reviews(run).add(Opinion(rater="a", verdict="drop", **shown))
    askance.export(run, out, format="csv")
    assert {path.name for path in out.glob("[!.]*")} == {"train.csv", "images"}
    assert [path.name for path in (out / "images").iterdir()] == ["train"]


def test_a_database_of_the_users_is_not_taken_for_a_store(few, tmp_path, options):
    (tmp_path / "out").mkdir()
    sqlite3.connect(tmp_path / "out/run.sqlite").execute("CREATE TABLE mine (x)")
    with pytest.raises(askance.UserError, match="not askance's"):
        askance.ask(few, tmp_path / "out", **options)


def test_new_images_join_the_earlier_ones_even_if_those_are_not_named(
    few, run, options, tmp_path, rows
):
    [before] = askance.evolve(few, run, rounds=1, **options).rounds
    kept, test = (rows(run / f"round-1/{name}.jsonl") for name in ("questions", "test"))
    tiny.save_images(tmp_path / "new", 2, start=30)
    summary = askance.evolve(tmp_path / "new", run, rounds=1, **options)
    assert (summary.images_used, summary.images_asked) == (7, 2)
    assert rows(run / "round-1/questions.jsonl")[: len(kept)] == kept
    assert rows(run / "round-1/test.jsonl") == test != []
    assert summary.rounds[0].trained.pairs == summary.rounds[0].kept > before.kept
    assert askance.evolve(few, run, rounds=1, limit=2, **options).rounds == summary.rounds


def test_a_run_does_not_go_on_without_its_images_unless_told_to(few, run, options):
    before = (run / "round-1/questions.jsonl").read_bytes()
    (few / "000.png").unlink()
    with pytest.raises(askance.UserError, match=r"1 images that are gone .*000\.png"):
        askance.ask(few, run, **options)
    assert (run / "round-1/questions.jsonl").read_bytes() == before
    summary = askance.ask(few, run, without_missing=True, **options)
    assert summary.images_used == 4 and summary.skipped[0].path == str(few / "000.png")


def test_rows_follow_their_pictures_through_a_swap_and_a_move(few, run, small, tmp_path):
    askance.check(run, few.with_name("checked"), **small)
    names = "run", "run/round-1/questions.jsonl", "checked/checked.jsonl"
    before = [taught_by(few.parent / name, tmp_path) for name in names]
    drilled = (askance.export(run, tmp_path / "before", format="llava") / "train.json").read_text()
    swap(few / "000.png", few / "001.png")
    swap(few / "002.png", few / "003.png")
    for home in (few.parent, tmp_path / "moved"):
        few.parent.rename(home)
        assert [taught_by(home / name, tmp_path) for name in names] == before
        assert all(identify(i.path()).digest == i.digest for i in read_items(home / "run"))
    out = askance.export(home / "run", tmp_path / "after", format="llava")
    assert (out / "train.json").read_text() == drilled and "-mirrored" in drilled
    out = askance.export(home / "run", tmp_path / "out", format="llava", drills=False)
    exported = json.loads((out / "train.json").read_text())
    said = [row["conversations"][0]["value"].split("\n")[1] for row in exported]
    assert {(Path(r["image"]).stem, q) for r, q in zip(exported, said, strict=True)} == before[0]


def test_a_replaced_picture_is_refused_and_a_far_one_is_found_by_its_root(few, run, tmp_path):
    shutil.copytree(few, tmp_path / "far/away")
    for path in list(few.iterdir()):
        Image.new("RGB", (32, 32)).save(path)
    with pytest.raises(askance.UserError, match="no longer the picture"):
        askance.export(run, tmp_path / "out", format="csv")
    askance.export(run, tmp_path / "out", format="csv", image_root=tmp_path / "far")
    copies = {path.stem for path in (tmp_path / "out").rglob("*.png")}
    assert copies == {identify(path).digest for path in (tmp_path / "far/away").iterdir()}


def test_a_deleted_model_is_trained_again_or_named_as_missing(few, run, options):
    best = askance.evolve(few, run, **options).best
    for gone in (["model/adapter_model.safetensors"], ["model", "round-2/model"]):
        for name in gone:
            disk.remove(run / name)
        assert askance.evolve(few, run, **options).best == best
        assert locate(run / "model").identity == best.identity
    shutil.rmtree(run / "round-1/model")
    with pytest.raises(askance.UserError, match="round-1/model is gone"):
        askance.evolve(few, run, **options)


def test_a_photo_and_its_mirror_image_stay_on_one_side(few, tmp_path, options, rows):
    for path in list(few.iterdir()):
        ImageOps.mirror(Image.open(path)).save(path.with_suffix(".mirror.jpg"))
    askance.ask(few, tmp_path / "out", **options | {"held_out": 0.5, "recipe": "paper"})
    train, test = (
        {Path(row["image"]).name[:3] for row in rows(tmp_path / f"out/round-1/{name}.jsonl")}
        for name in ("questions", "test")
    )
    assert (len(train), len(test), train & test) == (3, 2, set())


def test_findings_of_other_built_in_checks_are_read_but_never_added_to(
    few, run, options, small, script, tmp_path, monkeypatch
):
    askance.check(run, tmp_path / "checked", **small)
    monkeypatch.setitem(BY_GROUNDING, "measured", replace(GROUNDED, revision=99))
    with pytest.raises(askance.UserError, match="another askance version"):
        askance.evolve(few, run, rounds=2, **options)
    assert askance.evolve(few, run, rounds=1, **options).best
    tiny.save_images(few, 1, start=30)
    with pytest.raises(askance.UserError, match="another askance version"):
        askance.evolve(few, run, rounds=1, **options)
    script.base.blind = True
    assert not any(row["kept"] for row in askance.check(run, tmp_path / "checked", **small))


def test_an_empty_self_test_and_an_empty_test_set_are_named(few, tmp_path, options, capsys):
    summary = askance.ask(few, tmp_path / "out", limit=1, **options)
    said = capsys.readouterr().err + (tmp_path / "out/report.html").read_text()
    assert "0 of 0" not in said and said.count("untested, since none could be planted") == 6
    assert "The test set is empty: no image is held out" in summary.notes[0]


def test_check_fails_when_no_rows_image_can_be_read(tmp_path, small):
    (tmp_path / "qa.csv").write_text("image,question,answer\nlost.png,What?,That")
    with pytest.raises(askance.UserError, match=r"No row can be checked.*line 2.*no such file"):
        askance.check(tmp_path / "qa.csv", tmp_path / "out", **small)


def test_damage_to_any_page_of_the_store_is_one_line(few, run, options):
    whole, refused = (run / "run.sqlite").read_bytes(), 0
    for start in range(0, len(whole), 4096):
        (run / "run.sqlite").write_bytes(whole[:start] + b"\xff" * 4096 + whole[start + 4096 :])
        try:
            assert askance.ask(few, run, **options).images_asked == 0
        except askance.UserError as error:
            assert "run.sqlite is damaged" in str(error)
            refused += 1
    assert refused > 5


@pytest.mark.parametrize("text", ['{"model": ', "[]", '{"model": 1}'])
def test_a_damaged_summary_is_one_line(text, run, tmp_path):
    (run / "summary.json").write_text(text)
    with pytest.raises(askance.UserError, match=r"summary\.json is damaged"):
        askance.export(run, tmp_path / "out", format="parquet")


def test_a_read_only_place_is_not_called_a_full_disk(run):
    with pytest.raises(askance.UserError, match="read-only"), disk.writing(run):
        raise OSError(errno.EROFS, "")
    store = sqlite3.connect(f"{(run / 'run.sqlite').as_uri()}?mode=ro", uri=True)
    with pytest.raises(askance.UserError, match="read-only"), disk.writing(run):
        store.execute("DELETE FROM notes")


def test_a_tilde_is_the_home_folder_in_every_path(few, options, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(few.parent))
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    shutil.copytree(options["model"], few.with_name("base"))
    few.with_name("a.toml").write_text('model = "~/base"\nimage_root = "~/photos"\nper_image = 2')
    few.with_name("qa.csv").write_text("image,question,answer\n000.png,What?,That")
    askance.ask("~/photos", "~/run", config="~/a.toml", examples="~/qa.csv")
    askance.check("~/qa.csv", "~/checked", config="~/a.toml")
    askance.eval_answers("~/qa.csv", "~/scores", model="~/base", image_root="~/photos")
    askance.train("~/run", "~/tuned", model="~/base")
    askance.export("~/run", "~/export", format="csv")
    assert askance.review("~/run", serve=False).rows
    assert not list((tmp_path / "here").iterdir())
    assert all(few.with_name(name).is_dir() for name in ("checked", "scores", "tuned", "export"))


def test_a_dropped_row_stays_dropped_however_often_it_is_checked(run, small, tmp_path, rows):
    row = rows(run / "round-1/questions.jsonl")[0]
    shown = {key: row[key] for key in ("id", "question", "answer")}
    Reviews(run).add(Opinion(rater="a", verdict="drop", **shown))
    askance.check(run, tmp_path / "once", **small)
    again = askance.check(tmp_path / "once/checked.jsonl", tmp_path / "twice", **small)
    assert again[0]["id"] == row["id"] and not again[0]["kept"] and again[1]["kept"]


def test_a_run_deep_inside_its_photos_moves_with_them(few, options, tmp_path):
    askance.ask(few, few / "runs/of/june", **options)
    before = taught_by(few / "runs/of/june", tmp_path)
    assert taught_by(few.rename(tmp_path / "moved") / "runs/of/june", tmp_path) == before


def test_a_repeated_train_names_damage_to_its_model(run, small, tmp_path):
    out = askance.train(run, tmp_path / "tuned", **small)
    (out / "adapter_model.safetensors").write_bytes(b"cut")
    with pytest.raises(askance.UserError, match="damaged"):
        askance.train(run, out, **small)

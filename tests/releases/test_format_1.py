"""What the release of run format 1 wrote, with a tiny model and the scripted engine, since moved.

The archive holds `photos`, `base`, a reviewed two-round `run`, its CSV `export`, and a `paper` run
of three images. It is never made again.
"""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest
import tiny

import askance
from askance.engines.embedded.sources import locate
from askance.inputs.pairs import read_training_pairs
from askance.inputs.reviews import row_id
from askance.reviewing.rows import read_items

RUN = {"per_image": 3, "held_out": 0.34, "lora_rank": 2}


@pytest.fixture
def old(tmp_path, script):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path, filter="data")
    return tmp_path


def said(run, rows):
    keys = "id", "question", "answer", "kind", "proposal", "figures", "reason"
    added = "facts", "drills"
    files = sorted(file for file in run.glob("round-*/*.jsonl") if file.stem not in added)
    return [[[row.get(key) for key in keys] for row in rows(file)] for file in files]


def test_it_repeats_whole_without_any_model_work(old, script, rows, taught):
    before, written = said(old / "run", rows), json.loads((old / "run/summary.json").read_text())
    (old / "run/report.html").write_text("edited")
    summary = askance.evolve(old / "photos", old / "run", model=old / "base", **RUN)
    assert said(old / "run", rows) == before and not (script.loaded or taught)
    assert [(r.kept, r.test) for r in summary.rounds] == [(12, 6), (12, 0)]
    assert summary.best.identity == written["best"]["identity"] and summary.self_test.images
    assert locate(old / "run/model", locate(old / "base")).identity == summary.best.identity
    assert (old / "run/.askance.replaced/report.html").read_text() == "edited"


def test_its_reviews_count_in_review_export_and_training(old, taught):
    found = askance.review(old / "run", serve=False)
    assert (found.rows, found.verdicts) == (30, {"accept": 1, "correct": 1, "drop": 1})
    assert all(item.path().is_relative_to(old) for item in read_items(old / "run"))
    out = askance.export(old / "run", old / "again", format="csv")
    for name in ("train.csv", "test.csv"):
        assert (out / name).read_bytes() == (old / "export" / name).read_bytes()
    askance.export(old / "run", old / "drills", format="trl", drills=True)
    askance.train(old / "run", old / "tuned", model=old / "base")
    assert "corrected" in {example.target for example in taught[0]} and len(taught[0]) > 2 * 23


def test_its_rows_follow_their_pictures_when_names_are_swapped(old):
    paths = [path.rename(path.with_suffix(".old")) for path in sorted((old / "photos").iterdir())]
    for path, name in zip(paths, paths[::-1], strict=True):
        path.rename(name.with_suffix(".png"))
    pairs = read_training_pairs(old / "run", old)
    assert [row_id(p.view.digest, p.question) for p in pairs] == [p.row["id"] for p in pairs] != []


def test_a_paper_run_goes_on_and_a_grounded_one_takes_no_new_questions(old):
    more = askance.ask(
        old / "photos", old / "paper", model=old / "base", recipe="paper", per_image=1
    )
    assert (more.images_used, more.images_asked) == (6, 3)
    tiny.save_images(old / "photos", 1, start=30)
    with pytest.raises(askance.UserError, match="another askance version"):
        askance.evolve(old / "photos", old / "run", model=old / "base", **RUN)


def test_a_run_that_was_killed_in_its_round_gives_up_the_rows_that_it_has(old, rows):
    store = sqlite3.connect(shutil.copy(old / "run/run.sqlite", old / "photos/run.sqlite"))
    store.executescript(
        "DELETE FROM work WHERE round = 2 OR rowid = 1; DELETE FROM notes WHERE key LIKE 'round%'"
    )
    with pytest.raises(askance.UserError, match="another askance version"):
        askance.ask(old / "photos", old / "photos", model=old / "base", per_image=3, held_out=0.34)
    assert askance.review(old / "photos", serve=False).rows == 15


def test_questions_edited_by_hand_keep_their_pictures(old):
    file = old / "run/round-2/questions.jsonl"
    before = [pair.view for pair in read_training_pairs(file, old)]
    file.write_text(file.read_text().replace('?", "answer"', ' now?", "answer"'))
    assert [pair.view for pair in read_training_pairs(file, old)] == before

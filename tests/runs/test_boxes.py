import json

import pytest
import tiny

import askance
from askance.cli import main


def write(path, photos, shift=0, tall=16):
    """Three bolts in a row, and a nut at the right end, on each photo."""
    names = sorted(photo.name for photo in photos.iterdir())
    images = [{"id": n, "file_name": name} for n, name in enumerate(names)]
    annotations = [
        {"image_id": n, "category_id": at // 3, "bbox": [2 + 9 * at, 10 + shift, 6, tall]}
        for n in range(len(names))
        for at in range(4)
    ]
    categories = [{"id": 0, "name": "Bolts"}, {"id": 1, "name": "nut"}]
    coco = {"images": images, "annotations": annotations, "categories": categories}
    path.write_text(json.dumps(coco))


def test_boxes_become_facts_and_rows_and_may_grow_but_not_change(tmp_path, script, small, rows):
    tiny.save_images(photos := tmp_path / "photos", 2)
    write(boxes := tmp_path / "boxes.json", photos)
    run, options = tmp_path / "run", {"boxes": boxes, "complete": "bolt", **small}
    flags = ["--boxes", str(boxes), "--complete", "bolt", "--model", str(small["model"])]
    assert main(["ask", str(photos), "--out", str(run), *flags]) == 0
    bolts, nut = rows(run / "round-1/facts.jsonl")[0]["groups"]
    assert (bolts["name"], bolts["count"], nut["count"]) == ("bolt", 3, None)
    kept = rows(run / "round-1/questions.jsonl")
    assert kept and all("bolt" in row["question"] or "nut" in row["question"] for row in kept)
    assert all(0 <= at <= 1 for row in kept for box in row["evidence"] for at in box)

    tiny.save_images(photos, 1, start=30)
    write(boxes, photos)
    assert askance.ask(photos, run, **options).images_asked == 1
    write(boxes, photos, shift=5)
    with pytest.raises(askance.UserError, match="other boxes"):
        askance.ask(photos, run, **options)


def test_an_image_with_only_specks_is_not_left_to_the_models_guesses(tmp_path, script, small, rows):
    tiny.save_images(photos := tmp_path / "photos", 2)
    write(boxes := tmp_path / "boxes.json", photos, tall=2)
    askance.ask(photos, tmp_path / "run", boxes=boxes, **small)
    for image in rows(tmp_path / "run/round-1/facts.jsonl"):
        assert [(g["name"], g["things"]) for g in image["groups"]] == [("bolt", []), ("nut", [])]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"complete": ["bolt"]}, "--complete needs --boxes"),
        ({"names": ["bolt"], "recipe": "paper"}, "need the grounded recipe"),
    ],
)
def test_options_that_would_do_nothing_are_refused(options, cause, tmp_path):
    with pytest.raises(askance.UserError, match=cause):
        askance.ask(tmp_path, tmp_path / "run", **options)


def test_a_prompt_that_is_no_longer_used_is_refused_with_the_step(photos, tmp_path, small):
    (tmp_path / "rewrite-simply.txt").write_text("Ask about $things.")
    with pytest.raises(askance.UserError, match="Delete the file"):
        askance.ask(photos, tmp_path / "run", prompts=str(tmp_path), **small)

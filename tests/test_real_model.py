"""The real SmolVLM-256M on real photos."""

import runpy
from pathlib import Path

import pytest

import askance

pytestmark = pytest.mark.real
MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.fixture
def photos(tmp_path):
    demo = runpy.run_path(str(Path(__file__).parents[1] / "examples/demo_photos.py"))
    return demo["save"](tmp_path / "photos")


def test_the_paper_recipe_goes_round_twice_with_valid_json(photos, tmp_path, rows):
    options = {"model": MODEL, "recipe": "paper", "filter": False, "limit": 2, "per_image": 1}
    summary = askance.evolve(photos, tmp_path / "run", rounds=2, **options)
    assert summary.rounds[1].proposed_by.name == "round-1/model"
    assert all(round.kept and "invalid JSON" not in round.rejected for round in summary.rounds)
    assert all(
        row["question"].endswith("?") for row in rows(tmp_path / "run/round-2/questions.jsonl")
    )


def test_check_sees_the_cup(photos, tmp_path):
    lines = [
        f'{{"image": "coffee.jpg", "question": "{question}", "answer": "{answer}"}}'
        for question, answer in [
            ("Is there a cup in the image?", "yes"),
            ("Is there a cup in the image?", "no"),
            ("What color is the truck?", "red"),
        ]
    ]
    (photos / "qa.jsonl").write_text("\n".join(lines))
    checked = askance.check(photos / "qa.jsonl", tmp_path / "out", model=MODEL)
    assert [row["reason"] for row in checked] == [
        None,
        "the image gives another answer",
        "false premise",
    ]

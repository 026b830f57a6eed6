"""The one pixel budget of a comparison, and what `eval answers` records."""

import json
import shutil
from importlib.metadata import version

import pytest
import transformers
from mock_server import decode
from PIL import Image

import askance
from askance.engines.embedded.vision import set_pixel_budget


@pytest.fixture
def own(tmp_path):
    Image.new("RGB", (2000, 1500), "grey").save(tmp_path / "big.jpg")
    row = {"image": "big.jpg", "question": "What is there?", "answer": "a wall"}
    (tmp_path / "own.jsonl").write_text(json.dumps(row))
    return tmp_path / "own.jsonl"


@pytest.fixture
def public(own):
    """In V*'s columns."""
    row = {"image": "big.jpg", "text": "What is there?\n(A) a wall\n(B) a dog", "label": "A"}
    own.with_name("public.jsonl").write_text(json.dumps(row))
    return own.with_name("public.jsonl")


@pytest.fixture
def budget(tmp_path, script):
    def run(bench, **options):
        scores = askance.eval_answers(bench, tmp_path / "out", **options)
        recorded = json.loads((tmp_path / "out/summary.json").read_text())["max_image_tokens"]
        assert {result.max_image_tokens for result in scores} == {recorded}
        return recorded

    return run


@pytest.fixture
def tiled(model_folder, tmp_path):
    """Four tiles across, as SmolVLM has."""
    folder = shutil.copytree(model_folder("idefics3"), tmp_path / "tiled")
    processor = transformers.AutoProcessor.from_pretrained(folder)
    processor.image_processor.size = {"longest_edge": 4 * 32}
    processor.save_pretrained(folder)
    return folder


def test_the_summary_says_what_was_measured(own, tmp_path, script, small):
    askance.eval_answers(own, tmp_path / "out", limit=5, seed=7, runs=2, **small)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    expected = {"benchmark": str(own), "limit": 5, "seed": 7, "runs": 2, "max_image_tokens": 4}
    assert summary.items() >= (expected | {"version": version("askance")}).items()
    assert summary["prompt"]["first"] == script.base.prompts[0].text
    assert summary["prompt"]["from"] == ["askance"] and len(summary["models"]) == 1


def test_a_public_benchmark_runs_at_its_usual_resolution(budget, own, public, tiled, model_folder):
    qwen = model_folder("qwen3_vl")
    assert (budget(public, model=qwen), budget(own, model=qwen)) == (16384, 1024)
    assert (budget(public, model=tiled), budget(own, model=tiled)) == (17 * 4, 4)
    assert budget(public, model=qwen, max_image_tokens=300) == 300
    processor = transformers.AutoProcessor.from_pretrained(tiled)
    usual = processor.image_processor.to_dict()
    set_pixel_budget(processor, 17 * 4)
    now = processor.image_processor
    assert now.do_image_splitting and now.size["longest_edge"] == usual["size"]["longest_edge"]


def test_a_server_is_sent_a_public_benchmarks_images_whole(budget, public, serve):
    server = serve()
    assert budget(public, server=server.url) == 16384
    picture, _ = server.requests[-1]["messages"][0]["content"]
    assert decode(picture["image_url"]["url"]).size == (2000, 1500)


def test_models_of_two_kinds_share_a_budget(budget, own, public, tiled, model_folder, capsys):
    both = [tiled, model_folder("qwen3_vl")]
    assert (budget(own, model=both), budget(public, model=both)) == (1024, 68)
    said = capsys.readouterr().err
    assert "compared at 1024" in said and "compared at 68" in said


def test_trained_models_set_the_budget_for_all(budget, own, public, tiled, tmp_path, capsys):
    low, high = (
        askance.train(own, tmp_path / str(tokens), model=tiled, max_image_tokens=tokens)
        for tokens in (20, 40)
    )
    assert budget(public, model=[tiled, low]) == 20
    assert "compared at" not in capsys.readouterr().err
    assert budget(public, model=[tiled, low, high]) == 40
    assert "trained at 20 and 40 tokens an image. All are compared at 40" in capsys.readouterr().err

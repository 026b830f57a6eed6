"""Small files with the columns of the real data sets, through the real loading code."""

import base64
import csv
import io
import sys
from dataclasses import dataclass, field
from types import SimpleNamespace
from unittest.mock import patch

import datasets
import pytest
from scripted import Scripted

import askance
from askance.engines.base import Reply
from askance.evaluation.answers import Marked
from askance.inputs.pairs import read_pairs
from askance.runs import gate


@dataclass
class Replying(Scripted):
    """Gives the reply whose key is in the prompt."""

    replies: dict = field(default_factory=dict)

    async def generate(self, prompt, sampling):
        self.prompts.append(prompt)
        said = next(reply for key, reply in self.replies.items() if key in prompt.text)
        return Reply(said[sampling.seed] if isinstance(said, list) else said, "end")


@pytest.fixture
def image(photos):
    return lambda n: {"bytes": (photos / f"{n:03}.png").read_bytes(), "path": None}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Puts a repository on disk, where `load_dataset` finds it in place of the hub's."""
    load = datasets.load_dataset

    def local(name, *config, **options):
        return load(str(tmp_path / name), *config, cache_dir=tmp_path / "cache", **options)

    def publish(name, **configs):
        card = "---\nconfigs:\n"
        for config, rows in configs.items():
            several = isinstance(rows[0]["image"], list)
            feature = datasets.List(datasets.Image()) if several else datasets.Image()
            table = datasets.Dataset.from_list(rows).cast_column("image", feature)
            (tmp_path / name).mkdir(parents=True, exist_ok=True)
            table.to_parquet(tmp_path / name / f"{config}.parquet")
            card += f"- config_name: {config}\n  data_files:\n"
            card += f"  - split: test\n    path: {config}.parquet\n"
        (tmp_path / name / "README.md").write_text(card + "---\n")

    monkeypatch.setattr(datasets, "load_dataset", local)
    return publish


@pytest.fixture
def run(tmp_path, script, small):
    def run(bench, replies, **options):
        script.base = Replying(replies=replies)
        [scores] = askance.eval_answers(bench, tmp_path / "out", **small, **options)
        return scores, script.base.prompts

    return run


def test_cv_bench_sends_its_own_prompt_and_averages_its_sources(hub, image, run):
    def row(n, source):
        prompt = f"How many of {source}{n}? Select from the following choices.\n(A) 1\n(B) 2"
        kind = (
            {"type": "3D", "task": "Depth"}
            if source == "Omni3D"
            else {"type": "2D", "task": "Count"}
        )
        own = {"question": "How many?", "choices": ["1", "2"], "answer": "(B)", "prompt": prompt}
        return {"idx": n, "source": source, "image": image(n), **kind, **own}

    flat, deep = [row(0, "ADE20K"), *(row(n, "COCO") for n in (1, 2, 3))], [row(4, "Omni3D")]
    hub("nyu-visionx/CV-Bench", **{"default": flat + deep, "2D": flat, "3D": deep})
    replies = {"ADE20K": "The answer is B", "COCO": "(A) 1", "Omni3D": "2"}
    scores, prompts = run("CV-Bench-2D", replies)
    assert scores.overall.accuracy.mean == pytest.approx(0.5)
    assert {prompt.text for prompt in prompts} == {row["prompt"] for row in flat}
    assert run("cv-bench-3d", replies)[0].overall.accuracy.mean == 1
    assert run("cv-bench", replies)[0].overall.accuracy.mean == pytest.approx(0.75)


def test_spar_bench_has_several_images_and_credit_for_near_numbers(hub, image, run):
    rows = [
        ("depth_prediction_oc_mv", "If the bed is at 1.5 m, how deep is the lamp?", "2.0"),
        ("distance_prediction_oo", "How far apart?", "3.0"),
        ("view_change_infer", "Describe the move.", "move_right:1.0,move_up:0.5,rotate_left:10"),
        ("position_matching", "Which box?\nA. [1, 2, 3, 4]\nB. [5, 6, 7, 8]", "B"),
        ("position_matching", "Which other?\nA. [1, 2, 3, 4]\nB. [5, 6, 7, 8]", "A"),
    ]
    shown = [image(n) for n in range(3)]
    lines = [{"task": t, "question": q, "answer": a, "image": shown} for t, q, a in rows]
    hub("jasonzhango/SPAR-Bench", default=lines)
    replies = {
        "how deep": "The bed is at 1.5 m, so 2.4 m.",
        "How far": "2 or 3 meters",
        "the move": "move_left:1.0,move_up:0.5,rotate_left:10",
        "Which box": "B",
        "Which other": "",
    }
    scores, prompts = run("spar-bench", replies)
    means = [scores.by_kind[task].accuracy.mean for task, *_ in rows[:4]]
    assert means == pytest.approx([0.7, 0, 0.8, 0.5]) and scores.overall.unparsed == 2
    assert scores.overall.accuracy.mean == pytest.approx(0.5)
    assert all(len(prompt.views) == 3 for prompt in prompts)
    assert "0-1000 scale" in prompts[3].text and prompts[0].text.endswith("word or phrase.")


def test_vstar_and_realworldqa_get_vlmevalkits_prompt(hub, image, run):
    text = "What is the glove?\n(A) rubber\n(B) wool (red)\n"
    text += "Answer with the option's letter from the given choices directly."
    row = {"image": image(0), "text": text, "label": "B", "category": "direct", "question_id": "0"}
    hub("lmms-lab-encoder/vstar-bench", default=[row])
    scores, [prompt] = run("V*", {"glove": "I would say B."})
    assert scores.overall.accuracy.mean == 1 and prompt.text == (
        "Question: What is the glove?\nOptions:\nA. rubber\nB. wool (red)\n"
        "Please select the correct answer from the options above. \n"
    )
    lettered = "Which way?\nA. Left\nB. Right\nPlease answer directly with only the letter."
    counted = "How many cars?\nPlease answer directly with a single word or number."
    rows = [
        {"image": image(1), "question": q, "answer": a}
        for q, a in ((lettered, "A"), (counted, "2"))
    ]
    hub("lmms-lab-encoder/RealWorldQA", default=rows)
    scores, prompts = run("RealWorldQA", {"way": "Left", "cars": "Two."})
    assert scores.overall.accuracy.mean == 1 and prompts[1].text == counted


def test_a_tsv_keeps_its_options_follows_its_references_and_averages_runs(
    image, run, tmp_path, rows
):
    one, two = (base64.b64encode(image(n)["bytes"]).decode() for n in (0, 1))
    lines = [
        ["index", "question", "hint", "A", "B", "C", "answer", "image"],
        [7, "First?", "", "None", "NA", "", "B", 9],
        [8, "Lost?", "", "x", "y", "", "A", ""],
        [9, "Second\tline?", "A\nhint", "x", "y", "z", "C", one],
        [10, "Third?", "", "x", "y", "", "A", [one, two]],
    ]
    csv.writer(text := io.StringIO(), delimiter="\t").writerows(lines)
    (tmp_path / "a.tsv").write_text(text.getvalue())
    replies = {
        "First": ["NA", "None", "None"],
        "Second": "Let me see.\nAnswer: C",
        "Third": "A or B",
    }
    scores, prompts = run(tmp_path / "a.tsv", replies, runs=3)
    assert scores.overall.runs == pytest.approx([2 / 3, 1 / 3, 1 / 3])
    assert scores.overall.accuracy.mean == pytest.approx(4 / 9) and scores.overall.unparsed == 3
    assert "A. None\nB. NA\nPlease" in prompts[0].text and prompts[1].text.startswith("Hint: A\n")
    first, lost, second, third = rows(tmp_path / "out/answers.jsonl")
    assert lost["reply"] is None
    assert first["image"] == second["image"] == third["image"][0] and first["answer"] == "B"
    again, _ = run(tmp_path / "out/answers.jsonl", replies, runs=3)
    assert again == scores


def test_rotations_count_once_and_only_if_all_are_right(image, run, tmp_path, rows):
    one, two = (base64.b64encode(image(n)["bytes"]).decode() for n in (0, 1))
    lines = [
        ["index", "question", "A", "B", "answer", "image"],
        [3, "Steady?", "cup", "pan", "A", one],
        [4, "Lucky?", "cup", "pan", "A", two],
        [5, "Alone?", "cup", "pan", "B", 4],
        [1000003, "Steady?", "pan", "cup", "B", 3],
        [1000004, "Lucky?", "pan", "cup", "B", 4],
    ]
    (tmp_path / "a.tsv").write_text("\n".join("\t".join(map(str, line)) for line in lines))
    replies = {"Steady": "cup", "Lucky": "A", "Alone": "A"}
    scores, prompts = run(tmp_path / "a.tsv", replies)
    assert len(prompts) == 5 and scores.overall.rows == 3
    assert scores.overall.accuracy.mean == pytest.approx(1 / 3)
    assert run(tmp_path / "out/answers.jsonl", replies)[0] == scores

    pairs = read_pairs(tmp_path / "a.tsv", tmp_path / "out")
    old, new = ([Marked("", bool(n), True, n) for n in some] for some in ([1, 1, 0, 0, 0], [1] * 5))
    hosts = (SimpleNamespace(name="", marks=marks) for marks in (old, new))
    with patch.object(gate, "stored_scores", lambda host, *_, **__: host.marks):
        found = gate.compare_models(*hosts, {"a": pairs}, None, None, None)[0]["a"]
    assert (found.rows, found.before, found.after) == (3, 0, 1)


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(askance.UserError, match=r"pip install 'askance\[datasets\]'"):
        askance.eval_answers("vstar", tmp_path / "out")

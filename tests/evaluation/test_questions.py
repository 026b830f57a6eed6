import json
from dataclasses import dataclass
from statistics import fmean

import pytest
from scripted import Scripted, world

import askance
from askance.cli import main
from askance.evaluation import exam
from askance.images.find import identify
from askance.inputs.tables import RUBRIC


@dataclass
class Capable(Scripted):
    def form(self, title, prompt, random):
        if levels := exam.QUESTIONS.get(prompt.text.rpartition("Question: ")[2]):
            return {
                line: 4 if level == "H" else 1 for line, level in zip(RUBRIC, levels, strict=True)
            }
        return super().form(title, prompt, random)


def write(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_five_raw_questions_an_image_get_the_measures_that_need_no_judge(
    photos, tmp_path, script, small, rows, one_hot, capsys
):
    first, second = askance.eval_questions(
        photos, tmp_path / "out", limit=4, model=[small["model"]] * 2
    )
    found = rows(tmp_path / "out/questions.jsonl")[:20]
    sets = [[row["question"] for row in found[at : at + 5]] for at in range(0, 20, 5)]
    spread = fmean(sum(a != b for a in some for b in some) / 20 for some in sets)
    assert first.questions == 20 and first.diversity.mean == pytest.approx(spread)
    assert 0 < first.passes.mean == pytest.approx(fmean(row["passes"] for row in found)) != 1
    assert (
        first.needs_image.mean == 1 > first.solved.mean > 0.99
        and first.rubric is first.average is None
    )
    assert {result.difference.mean for result in second.against_first.values()} == {0}
    assert "--judge MODEL" in capsys.readouterr().err
    assert sets[0][0] in (tmp_path / "out/report.html").read_text()


def test_a_judge_that_passes_rates_each_question_blind_and_gets_only_its_own_key(
    serve, pictures, tmp_path, rows, one_hot, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "main-key")
    monkeypatch.setenv("JUDGE_API_KEY", "judge-key")
    asker, judge = serve(name="secret-name"), serve(logprobs=False, engine=Capable())
    [scores] = askance.eval_questions(pictures, tmp_path / "out", server=asker.url, judge=judge.url)
    asked = rows(tmp_path / "out/questions.jsonl")
    dogs = fmean("dog" in row["question"] for row in asked)
    assert scores.rubric["spatial"].mean == pytest.approx(dogs) and dogs
    five = [0.2, 0.4, 0, dogs, scores.diversity.mean]
    assert scores.average.low < scores.average.mean == pytest.approx(fmean(five))
    texts = [prompt.text for prompt in judge.engine.prompts if "coverage" in prompt.text]
    assert texts and all(text.count("Question: ") == 1 and "secret" not in text for text in texts)
    assert judge.keys == {"judge-key"}


def test_a_judge_that_fails_its_exam_gives_no_scores(
    photos, tmp_path, script, small, one_hot, capsys
):
    model = str(small["model"])
    command = ["eval", "questions", str(photos), "--out", str(tmp_path / "out"), "--limit", "2"]
    assert main([*command, "--model", model, "--judge", model]) == 0
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert not summary["judge"]["exam"]["passed"] and summary["models"][0]["rubric"] is None
    assert summary["models"][0]["passes"] and "--judge-server URL" in capsys.readouterr().err


@pytest.mark.parametrize("rate", [lambda q: 3, lambda q: len(q) // 20, lambda q: 5 - len(q) // 20])
def test_no_rule_of_thumb_passes_the_exam(rate):
    assert not exam.grade([dict.fromkeys(RUBRIC, rate(q)) for q in exam.QUESTIONS]).passed


def test_another_systems_file_is_scored_by_image_first_with_imported_ratings(
    photos, tmp_path, script, small, rows, one_hot
):
    one, two = sorted(photos.iterdir())[:2]
    name = next(iter(world(identify(one).digest)))
    asked = [
        (one, f"What color is the {name}?"),
        (one, "Why?"),
        (one, "Hm"),
        (two, "A?"),
        (two, "B?"),
    ]
    theirs = write(tmp_path / "theirs.jsonl", [{"image": str(i), "question": q} for i, q in asked])
    script.base.prompts.clear()
    options = {"config": tmp_path / "a.toml"}
    (tmp_path / "a.toml").write_text(f"[roles.checker]\nmodel = '{small['model']}'")
    [scores] = askance.eval_questions(theirs, tmp_path / "out", **options)
    assert scores.questions == 5 and scores.passes.mean == pytest.approx(1 / 6)

    sheet = rows(tmp_path / "out/sheet.jsonl")
    assert {key for row in sheet for key in row} == {"id", "image", "image_digest", "question"}
    rated = [row | dict.fromkeys(RUBRIC, 5 if row["image"] == str(one) else 0) for row in sheet]
    by_image = {"image": f"photos/{two.name}", "question": "A?"} | dict.fromkeys(RUBRIC, "4")
    ratings = write(tmp_path / "out/sheet.jsonl", rated)
    [scores] = askance.eval_questions(theirs, tmp_path / "out", ratings=ratings, **options)
    assert scores.rubric["search"].mean == 0.5 and rows(ratings) == rated
    ratings = write(tmp_path / "two.jsonl", [*rated, by_image])
    ours, other = askance.eval_questions(
        photos, tmp_path / "out", questions=theirs, ratings=ratings, **small
    )
    assert ours.questions == 10 and other.rubric["search"].mean == pytest.approx(0.6)
    with pytest.raises(askance.UserError, match="line 1: `search` is 7"):
        askance.eval_questions(
            theirs, tmp_path / "out", ratings=write(ratings, [by_image | {"search": 7}]), **options
        )

import json
import subprocess
import sys
from dataclasses import dataclass

import pytest
from scripted import Scripted, world

import askance
from askance.cli import main
from askance.images.find import identify
from askance.settings import resolve


@pytest.fixture
def qa(photos):
    lines = []
    for path in sorted(photos.iterdir())[:8]:
        name, thing = next(iter(world(identify(path).digest).items()))
        row = {
            "image": f"photos/{path.name}",
            "question": f"What color is the {name}?",
            "id": "007",
        }
        lines += [row | {"answer": answer, "kind": answer} for answer in (thing.colour, "pink")]
    (photos.parent / "qa.jsonl").write_text(
        "\ufeff" + "\r\n".join(map(json.dumps, lines)) + "\r\n\r\n"
    )
    return photos.parent / "qa.jsonl"


def test_a_command_imports_neither_kind_of_engine_before_it_is_named():
    code = "import sys, askance.commands.run; assert not {'torch', 'openai'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from askance.cli import main; main(['evolve', '--help'])\n"
        "assert not {'torch', 'transformers', 'numpy', 'PIL'} & set(sys.modules)"
    )
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "--rounds" in shown.stdout and "pixel budget" in shown.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("ask {tmp}/nowhere --out {tmp}/run", "does not exist"),
        ("ask {tmp}/empty --out {tmp}/run", "holds no images"),
        ("ask {tmp}/photos", "--out"),
        ("ask {tmp}/photos --out {tmp}/run --model ./no/such/model", "Check the spelling"),
        ("ask {tmp}/photos --out {tmp}/run --model {tmp}/empty", "holds no model"),
        ("ask {tmp}/photos --out {tmp}/run --limit 0", "limit is 0"),
        ("ask {tmp}/photos --out {tmp}/run --recipe best", "best"),
        ("ask {tmp}/photos --out {tmp}/run --config {tmp}/typo.toml", "Did you mean 'per_image'"),
        ("evolve {tmp}/photos --out {tmp}/run --rounds 0", "--rounds is 0"),
        ("train {tmp}/bad.jsonl --out {tmp}/run", "line 2: `answer` is missing"),
        ("train {tmp}/typo.toml --out {tmp}/run", "line 1: not a JSON object"),
    ],
)
def test_a_users_mistake_is_named_exits_2_and_writes_nothing(
    arguments, said, photos, tmp_path, capsys
):
    (tmp_path / "empty").mkdir()
    (tmp_path / "typo.toml").write_text("per_imag = 3")
    row = {"image": "photos/000.png", "question": "How many?"}
    (tmp_path / "bad.jsonl").write_text(f"{json.dumps(row | {'answer': 0})}\n{json.dumps(row)}")
    assert main(arguments.format(tmp=tmp_path).split()) == 2
    assert said in capsys.readouterr().err and not (tmp_path / "run").exists()


def test_flags_beat_the_config_file_which_beats_the_recipe(tmp_path):
    (tmp_path / "a.toml").write_text(
        'recipe = "paper"\nseed = 3\nlearning_rate = 1\nchecks = ["review"]'
    )
    settings = resolve({"config": tmp_path / "a.toml", "seed": 4})
    assert (settings.seed, settings.learning_rate, settings.batch_size) == (4, 1, 2)


def test_a_prompt_can_be_replaced_but_must_keep_its_fields(photos, tmp_path, script, small):
    (tmp_path / "own").mkdir()
    (tmp_path / "a.toml").write_text('prompts = "own"')
    (tmp_path / "own/ask.txt").write_text("Ask about $$ signs.")
    askance.ask(photos, tmp_path / "run", limit=1, config=tmp_path / "a.toml", **small)
    assert "Ask about $ signs." in {prompt.text for prompt in script.base.prompts}
    (tmp_path / "own/answer.txt").write_text("Just answer.")
    with pytest.raises(askance.UserError, match=r"must use \$question"):
        askance.ask(photos, tmp_path / "run", limit=1, config=tmp_path / "a.toml", **small)


def test_ask_ends_with_the_funnel_and_a_next_step_on_standard_error(
    photos, tmp_path, script, small, capsys
):
    assert (
        main(["ask", str(photos), "--out", str(tmp_path / "run"), "--model", str(small["model"])])
        == 0
    )
    printed = capsys.readouterr()
    assert printed.out == ""
    for part in ("a minute", "left", "Round 1: kept", "got through", "askance train"):
        assert part in printed.err


def test_a_preview_writes_nothing(photos, tmp_path, script, small):
    result = askance.preview(photos, **small)
    assert result.images == 20 and result.rows and result.estimated_seconds > 0
    assert [path.name for path in tmp_path.iterdir()] == ["photos"]


def test_check_gives_every_row_back_in_order_and_train_takes_the_kept(
    qa, tmp_path, script, small, rows
):
    text = qa.read_text(encoding="utf-8-sig")
    lost = json.dumps({"image": "lost.png", "question": "What?", "answer": "That"})
    qa.write_text(f"{text}{text.splitlines()[0]}\n{lost}")
    checked = askance.check(qa, tmp_path / "checked", **small)
    assert checked == rows(tmp_path / "checked/checked.jsonl")
    assert [row["kept"] for row in checked] == [True, False] * 9
    assert checked[0]["id"] == "007" and checked[0]["figures"]["answer"] > 1
    assert "no such file" in checked[-1]["reason"]
    script.loaded.clear()
    assert askance.check(qa, tmp_path / "checked", **small) == checked and not script.loaded
    out = askance.train(tmp_path / "checked/checked.jsonl", tmp_path / "model", **small)
    assert json.loads((out / "askance.json").read_text())["examples"] == 2 * 9


def test_a_model_compared_with_itself_differs_by_zero(qa, tmp_path, script, small, rows):
    first, second = askance.eval_answers(qa, tmp_path / "out", model=[small["model"]] * 2)
    assert first.overall.accuracy.mean == 0.5 and first.by_kind["pink"].accuracy.mean == 0
    paired = second.overall.against_first
    assert (paired.difference.mean, paired.verdict) == (0, "undecided")
    answers = rows(tmp_path / "out/answers.jsonl")
    assert [row["correct"] for row in answers] == [True, False] * 8 and answers[0]["reply"]


def test_an_unclear_reply_is_counted_and_wrong(photos, tmp_path, script, small):
    @dataclass
    class Hedging(Scripted):
        def answer(self, text, seen):
            return "The answer is B" if "first" in text else "A or B"

    script.base = Hedging()
    row = {"image": "photos/000.png", "choices": ["NA", "None"], "answer": "None"}
    (tmp_path / "qa").write_text(
        "\n".join(json.dumps(row | {"question": q}) for q in ("first", "next"))
    )
    [scores] = askance.eval_answers(tmp_path / "qa", tmp_path / "out", **small)
    assert (scores.overall.accuracy.mean, scores.overall.unparsed) == (0.5, 1)


def test_a_base_is_compared_at_the_budget_that_its_adapter_was_trained_at(
    qa, tmp_path, script, small
):
    tuned = askance.train(qa, tmp_path / "tuned", max_image_tokens=24, limit=1, **small)
    scores = askance.eval_answers(qa, tmp_path / "out", model=[small["model"], tuned], limit=2)
    assert [(score.max_image_tokens, score.overall.rows) for score in scores] == [(24, 4)] * 2

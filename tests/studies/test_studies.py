import json

import pytest
from scripted import world

import askance
from askance.cli import main
from askance.images.find import identify


@pytest.fixture
def labelled(photos):
    lines = [
        {"image": str(path), "question": f"What color is the {name}?", "answer": thing.colour}
        for path in sorted(photos.iterdir())
        for name, thing in world(identify(path).digest).items()
    ]
    (photos.parent / "labelled.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (photos.parent / "bench.jsonl").write_text("\n".join(map(json.dumps, lines[:8])))
    return photos.parent / "labelled.jsonl"


def test_every_study_makes_its_table_and_none_repeats_anothers_work(
    photos, labelled, tmp_path, script, small, one_hot, monkeypatch
):
    from askance.training import loop

    trainings, fit = [], loop.fit
    monkeypatch.setattr(loop, "fit", lambda *args: (trainings.append(args[1]), fit(*args)))
    out, options = tmp_path / "out", small | {"per_image": 2, "held_out": 0.2, "limit": 10}
    options |= {"labelled": labelled, "teacher": small["model"]}
    options |= {"benchmark": tmp_path / "bench.jsonl", "eval_images": photos, "eval_limit": 3}
    arms = {
        "rounds": ["Base", "Round 1", "Round 2"],
        "formats": ["Base", "QA only", "QG only", "QA and QG"],
        "stages": ["Base", "Neither", "Rewriting", "Rewriting and filtering"],
        "sources": ["Base", "Labelled", "Half of each", "Self-supervised"],
        "questions": ["Base questions", "Improved questions"],
        "recipes": ["Base", "Paper", "Grounded"],
    }
    found = {name: askance.study(name, photos, out, **options) for name in arms}
    for name, study in found.items():
        assert [arm.name for arm in study.arms] == arms[name]
        assert all(arm.benchmarks["bench"].rows == 8 for arm in study.arms)
        assert json.loads((out / f"{name}.json").read_text())["arms"][1]["pairs"] > 0
        assert f"| {arms[name][1]} |" in (out / f"{name}.md").read_text()

    first = found["rounds"].arms[1].model
    assert {found[name].arms[-1].model for name in ("formats", "stages", "recipes")} == {first}
    assert len({arm.pairs for arm in found["sources"].arms[1:]}) == 1
    assert len({arm.pairs for arm in found["questions"].arms}) == 1
    tested = {row["image"] for row in map(json.loads, (out / "rounds/questions.jsonl").open())}
    tested |= {str(path) for path in sorted(photos.iterdir())[:2]}
    taught = {str(e.prompt.views[0].path) for examples in trainings for e in examples}
    assert len(tested) >= 3 and taught and not taught & tested
    captions = [p.views[0].key for p in script.base.prompts if "caption" in p.text]
    assert len(captions) == len(set(captions))

    script.loaded.clear(), trainings.clear(), script.base.prompts.clear()
    assert {name: askance.study(name, photos, out, **options) for name in arms} == found
    assert not trainings and not script.base.prompts and not script.loaded


def test_a_study_needs_nothing_but_images(photos, tmp_path, script, small, one_hot, capsys):
    command = f"study rounds {photos} --out {tmp_path}/out --model {small['model']} --rounds 1"
    assert main([*command.split(), "--per-image", "1"]) == 0
    table = (tmp_path / "out/rounds.md").read_text()
    assert "held-out agreement" in table and "--judge" in table and "Passes the checks" in table
    assert "Search" not in table and capsys.readouterr().out == ""
    script.loaded.clear()
    with pytest.raises(askance.UserError, match="split"):
        askance.study(
            "stages",
            photos,
            tmp_path / "out",
            per_image=1,
            eval_images=photos,
            eval_limit=5,
            **small,
        )
    assert not script.loaded


@pytest.mark.parametrize(("name", "said"), [("sources", "--labelled"), ("questions", "--teacher")])
def test_a_study_names_what_it_lacks_before_any_work(name, said, photos, tmp_path):
    with pytest.raises(askance.UserError, match=said):
        askance.study(name, photos, tmp_path / "out")
    assert not (tmp_path / "out").exists()

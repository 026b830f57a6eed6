import base64
import csv
import io
import json
import os
import subprocess
import sys
from collections import Counter

import datasets
import pandas
import peft
import pytest
import tiny
import torch
import transformers
from capable import POLITE, Large
from PIL import Image
from scripted import truth, world

import askance
from askance import disk
from askance.engines.embedded.sources import locate
from askance.images.find import identify
from askance.images.read import upright_size
from askance.inputs.pairs import read_pairs

FILES = {
    "trl": "{}/metadata.jsonl",
    "llama-factory": "{}.json",
    "ms-swift": "{}.jsonl",
    "llava": "{}.json",
    "csv": "{}.csv",
    "parquet": "data/{}-00000.parquet",
}
TRICKY = "=SUM(1) of <image> and <|im_end|> in <b>?"


@pytest.fixture
def run(photos, tmp_path, script, small):
    askance.ask(photos, tmp_path / "run", held_out=0.5, **small)
    return tmp_path / "run"


@pytest.fixture
def tricky(tmp_path):
    tiny.save_turned(tmp_path / "a.heic", 6)
    row = {"image": "a.heic", "question": TRICKY, "answer": "None"}
    (tmp_path / "qa.jsonl").write_text(json.dumps(row))
    return tmp_path / "qa.jsonl"


def test_every_layout_can_be_moved_and_read_back_with_its_splits_apart(run, tmp_path, rows):
    for format, name in FILES.items():
        askance.export(run, tmp_path / "export", format=format, drills=False)
        moved, images = (tmp_path / "export").rename(tmp_path / format), []
        for split, source in (("train", "questions"), ("test", "test")):
            pairs = read_pairs(moved / name.format(split), moved)
            found = [(pair.question.split("\n")[0], pair.answer) for pair in pairs]
            assert found == [
                (r["question"], r["answer"]) for r in rows(run / f"round-1/{source}.jsonl")
            ]
            assert all(pair.view.path.is_relative_to(moved) for pair in pairs)
            images.append({pair.view.digest for pair in pairs})
        assert not images[0] & images[1]
        files = [path for path in moved.rglob("*") if path.is_file()]
        assert not any(os.fsencode(tmp_path.parent) in path.read_bytes() for path in files)

    for format, column in (("parquet", "image"), ("trl", "images")):
        loaded = datasets.load_dataset(str(tmp_path / format), cache_dir=tmp_path / "cache")
        assert len(loaded["train"]) == len(rows(run / "round-1/questions.jsonl"))
        assert "PngImageFile" in repr(loaded["test"][0][column])
    assert '| recipe | "grounded" |' in (tmp_path / "parquet/README.md").read_text()


@pytest.mark.parametrize("format", [*FILES, "vlmevalkit"])
def test_images_go_upright_without_their_location_and_text_stays_text(
    format, tricky, tmp_path, script, small
):
    out = askance.export(tricky, tmp_path / "out", format=format, **small)
    file = out / FILES.get(format, "test.tsv").format("train")
    [pair] = read_pairs(file, out)
    with Image.open(pair.view.path) as image:
        assert tiny.is_upright(image) and not image.getexif() and "xmp" not in image.info
    assert pair.answer == "None"
    if format in ("csv", "vlmevalkit"):
        cells = list(csv.reader(file.open(), delimiter="," if format == "csv" else "\t"))[1]
        assert not any(cell.startswith("=") for cell in cells)
    if format in ("csv", "vlmevalkit", "parquet"):
        assert pair.question == TRICKY
    else:
        assert file.read_text().count("<image>") == (format != "trl")
        assert "< image> and < |im_end|> in <b>" in pair.question


def test_multiple_choice_has_only_wrong_rivals_and_no_favourite_letter(
    photos, tmp_path, script, small, rows
):
    script.base = Large()
    askance.ask(photos, run := tmp_path / "run", held_out=0.5, **small)
    out = askance.export(run, tmp_path / "out", format="vlmevalkit")
    plain, choices = (
        pandas.read_csv(out / name, sep="\t", dtype=str) for name in ("test.tsv", "test_mcq.tsv")
    )
    test = rows(run / "round-1/test.jsonl")
    assert list(plain["answer"]) == [row["answer"] for row in test]
    assert len(choices) == len(test) > 30
    assert Image.open(io.BytesIO(base64.b64decode(plain["image"][0]))).size
    letters = {}
    for _, line in choices.iterrows():
        row = next(row for row in test if row["id"] == line["id"])
        options = {letter: line[letter] for letter in "ABCD" if isinstance(line[letter], str)}
        width, height = upright_size(path := tmp_path / row["image"])
        question = row["question"].removeprefix(POLITE)
        right = truth(question, world(identify(path).digest), width / height)
        assert [letter for letter in options if options[letter] == right] == [line["answer"]]
        letters.setdefault(len(options), Counter(dict.fromkeys(options, 0)))[line["answer"]] += 1
    assert set(letters) == {2, 3, 4}
    assert all(max(some.values()) - min(some.values()) <= 1 for some in letters.values())


def test_an_open_question_gets_only_options_that_the_checker_denies(
    photos, tmp_path, script, small
):
    rows = [
        {"image": str(path), "question": f"What color is the {name}?", "answer": thing.colour}
        for path in sorted(photos.iterdir())[:6]
        for name, thing in list(world(identify(path).digest).items())[:1]
    ]
    disk.write_rows(file := tmp_path / "qa.jsonl", rows)
    out = askance.export(file, tmp_path / "out", format="vlmevalkit", **small)
    assert len(pandas.read_csv(out / "test_mcq.tsv", sep="\t")) == len(rows)
    script.base.blind = True  # It now agrees with any claim, so no colour is known to be wrong.
    askance.export(file, out, format="vlmevalkit", **small)
    assert not (out / "test_mcq.tsv").exists()


def test_an_embedded_original_does_not_travel_with_its_tags(tmp_path):
    data = base64.b64encode(tiny.save_turned(tmp_path / "a.jpg", 6).read_bytes()).decode()
    (tmp_path / "a.csv").write_text(f"image,question,answer\n{data},What?,That")
    [image] = askance.export(tmp_path / "a.csv", tmp_path / "out", format="llava").rglob("*.jpg")
    assert not Image.open(image).getexif()


def test_an_export_overwrites_only_its_own_files(run, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/train.csv").write_text("mine")
    askance.export(run, tmp_path / "csv", format="csv")
    for out, format in ((tmp_path / "mine", "csv"), (run, "csv"), (tmp_path / "csv", "llava")):
        with pytest.raises(askance.UserError, match="another --out"):
            askance.export(run, out, format=format)
    assert (tmp_path / "mine/train.csv").read_text() == "mine"


LOAD = """
import sys, torch, transformers as t
from PIL import Image
model = t.AutoModelForImageTextToText.from_pretrained(sys.argv[1])
processor = t.AutoProcessor.from_pretrained(sys.argv[1])
content = [{"type": "image", "image": Image.open(sys.argv[2])}, {"type": "text", "text": "What?"}]
inputs = processor.apply_chat_template(
    [{"role": "user", "content": content}], tokenize=True, return_dict=True, return_tensors="pt"
)
torch.save((dict(inputs), model(**inputs).logits), sys.argv[3])
"""


def test_the_merged_model_loads_offline_and_answers_as_its_adapter(tricky, tmp_path, model_folder):
    base = model_folder("qwen2_5_vl")
    options = {"model": base, "max_image_tokens": 24, "learning_rate": 0.01}
    tuned = askance.train(tricky, tmp_path / "tuned", **options)
    out = askance.export(tuned, tmp_path / "out", format="model")
    Image.new("RGB", (4000, 3000), "red").save(tmp_path / "large.jpg")
    command = [sys.executable, "-c", LOAD, out, tmp_path / "large.jpg", tmp_path / "found.pt"]
    subprocess.run(command, check=True, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    inputs, merged = torch.load(tmp_path / "found.pt")
    stock = transformers.AutoModelForImageTextToText.from_pretrained(base, use_kernels=False)
    before = stock(**inputs).logits
    adapted = peft.PeftModel.from_pretrained(stock, tuned)(**inputs).logits
    assert torch.allclose(merged, adapted, atol=1e-3) and not torch.allclose(
        merged, before, atol=0.01
    )
    assert 12 < int(inputs["mm_token_type_ids"].sum()) <= 24
    assert not (out / "adapter_config.json").exists() and locate(out).max_image_tokens == 24

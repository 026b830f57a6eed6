import base64
import json

import pytest

from askance.inputs.pairs import read_pairs
from askance.progress import reporting
from askance.prompts import Prompts
from askance.reports.console import Terminal
from askance.training.examples import to_examples

ONE, TWO = "photos/000.png", "photos/001.png"


def turns(*texts, keys=("role", "content"), roles=("user", "assistant")):
    return [dict(zip(keys, (roles[n % 2], text), strict=True)) for n, text in enumerate(texts)]


def sharegpt(*texts):
    return turns(*texts, keys=("from", "value"), roles=("human", "gpt"))


def read(photos, *rows):
    (photos.parent / "a.json").write_text(json.dumps(rows))
    return read_pairs(photos.parent / "a.json", photos.parent / "out")


@pytest.mark.parametrize(
    "row",
    [
        {"id": 1, "image": ONE, "conversations": sharegpt("<image>\nWhat?", "That")},
        {"images": [ONE], "conversations": sharegpt("What?<image>", "That")},
        {
            "images": [ONE],
            "messages": [{"role": "user", "content": "<image>"}, *turns("What?", "That")],
        },
        {"messages": turns([{"type": "image_url", "value": ONE}]) + turns("What?", "That")},
        {"images": [ONE], "texts": [{"user": "What?", "assistant": "That", "source": "x"}]},
        {"images": [ONE], "instruction": "<image>What?", "input": "", "output": "That"},
        {"images": [ONE], "prompt": "What?", "chosen": "That", "rejected": "This"},
        {"images": [ONE], "chosen": turns("What?", "That"), "rejected": turns("What?", "This")},
        {"images": [ONE], "messages": turns("What?", "That"), "rejected_response": "This"},
        {
            "images": [ONE],
            "conversations": sharegpt("<image>What?"),
            "chosen": {"from": "gpt", "value": "That"},
            "rejected": {"from": "gpt", "value": "This"},
        },
        {
            "images": [ONE],
            "messages": turns("<ref-object>?", "<ref-object>"),
            "objects": {"ref": ["What", "That"]},
        },
        {"image": ONE, "question": "What?", "chosen": "That", "rejected": "This"},
        {"image": ONE, "prefix": "What?", "suffix": "That"},
        {"imgname": ONE, "query": "What?", "label": ["That"]},
        {"images": [ONE], "problem": "<image>What?", "answer": "That"},
        {"image": ONE, "qa_pairs": [{"Question": "What?", "Answer": "That"}]},
        {"images": [ONE], "query": "What?", "response": "That"},
        {"query": f"<img>{ONE}</img>What?", "response": "That"},
        {
            "messages": turns(
                [{"type": "image", "image": ONE}, {"type": "text", "text": "What?"}], "That"
            )
        },
        {
            "images": [ONE],
            "prompt": turns([{"type": "image"}, {"type": "text", "text": "What?"}]),
            "completion": [{"role": "assistant", "content": [{"type": "text", "text": "That"}]}],
        },
    ],
)
def test_each_layout_gives_the_same_pair(row, photos):
    [pair] = read(photos, row)
    assert (pair.views[-1].path.name, pair.question, pair.answer) == ("000.png", "What?", "That")
    assert read(photos, dict(pair.row)) == [pair]


def test_each_exchange_has_the_images_shown_so_far_and_text_alone_is_left_out(photos, capsys):
    chat = {"images": [ONE, TWO], "messages": turns("<image>A?", "a", "B?", "b", "<image>C?", "c")}
    with reporting(Terminal()):
        pairs = read(photos, chat, {"messages": turns("2 + 2?", "4")})
    assert [(pair.question, len(pair.views)) for pair in pairs] == [("A?", 1), ("B?", 1), ("C?", 2)]
    assert "Leaving out 1 rows about no image" in capsys.readouterr().err


def test_a_data_url_is_unpacked_and_a_long_answer_is_not_taught_as_a_short_one(photos):
    data = (photos / "000.png").read_bytes()
    url = {"url": f"data:image/png;base64,{base64.b64encode(data).decode()}"}
    asked = [{"type": "image_url", "image_url": url}, {"type": "text", "text": "Describe it."}]
    [pair] = read(photos, {"messages": turns(asked, "word " * 30)})
    assert pair.view.path.read_bytes() == data
    assert to_examples([pair], "answering", Prompts())[0].prompt.text == "Describe it."

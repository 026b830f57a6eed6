import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askance.facts.drawn import CONVENTIONS, has_a_box, read_drawn, to_boxes

TWO = [(10, 20, 300, 400), (500, 20, 700, 400)]
JSON = json.dumps([{"bbox_2d": box, "label": "M8 bolt"} for box in TWO])


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{JSON}\n```",
        JSON.replace("bbox_2d", "box_2d"),
        f"<think>Perhaps [1, 2, 3, 4].</think>{JSON}",
        "<|object_ref_start|>cup<|object_ref_end|><|box_start|>(10,20),(300,400)<|box_end|>"
        "<|box_start|>(500,20),(700,400)<|box_end|>",
        "cup(10,20),(300,400) cup(500,20),(700,400)",
        "<ref>cup</ref><box>[[10, 20, 300, 400], [500, 20, 700, 400]]</box>",
    ],
)
def test_each_family_is_read(reply):
    assert read_drawn(reply) == TWO and has_a_box(reply)


def test_a_cut_reply_shows_whether_a_model_can_draw():
    assert has_a_box(JSON[: JSON.index("label")])
    assert not has_a_box('{"bbox": [100.0, 100.0, 100.0, 100.0], "label": "shirt"')
    assert not has_a_box("[[-511.69, -11, 111.19, 511.69]")
    assert not has_a_box("There are 2 cups.")


@pytest.mark.parametrize(
    "reply", ["```json\n[]\n```", "None.", "There are none.", "There is no cup in the image."]
)
def test_a_clear_none(reply):
    assert read_drawn(reply) == []


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "The cup is on the left.",
        "There is no way to tell.",
        "There is no cup, but there is a mug.",
        "cup(10,20),(300,400) cup(500,20)",
        "[[10, 20, 300, 400], [1, 2, 3]]",
        "<think>Perhaps [1, 2, 3, 4]",
    ],
)
def test_no_boxes_or_not_all_of_them(reply):
    assert read_drawn(reply) is None


def test_a_reply_cut_anywhere_is_refused():
    assert all(read_drawn(JSON[:end]) is None for end in range(len(JSON)))


@pytest.mark.parametrize(
    ("convention", "raw"),
    [
        ("thousandths", (100, 200, 500, 800)),
        ("thousandths, y first", (200, 100, 800, 500)),
        ("pixels", (40, 60, 200, 240)),
        ("fractions", (0.1, 0.2, 0.5, 0.8)),
    ],
)
def test_conventions(convention, raw):
    assert to_boxes([raw], convention, (400, 300)) == [(0.1, 0.2, 0.5, 0.8)]


def test_impossible_numbers_and_duplicates():
    assert to_boxes(TWO, "pixels", (400, 300)) is None
    assert to_boxes(TWO, "fractions", (400, 300)) is None
    assert to_boxes([(0.1, 0.2, 0.5, 0.8)], "thousandths", (400, 300)) is None
    assert to_boxes([(500, 20, 100, 400)], "thousandths", (400, 300)) is None
    assert len(to_boxes([*TWO, (12, 22, 301, 399)], "thousandths", (400, 300))) == 2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(*[st.integers(-50, 1100)] * 4)), st.sampled_from(CONVENTIONS))
def test_numbers_come_back_and_boxes_lie_in_the_picture(raw, convention):
    assert read_drawn(json.dumps([{"bbox_2d": box} for box in raw])) == raw
    for left, top, right, bottom in to_boxes(raw, convention, (640, 480)) or []:
        assert 0 <= left < right <= 1 and 0 <= top < bottom <= 1

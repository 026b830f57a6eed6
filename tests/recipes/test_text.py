"""The parsers: of questions, of answers and of replies."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askance.engines.replies import parse, plain_line
from askance.english.form import flaw, offered
from askance.english.phrases import things_in
from askance.english.words import plural, singular
from askance.facts.naming import names_in
from askance.recipes.paper.look import Facts

VOCABULARY = "is are the a cat dogs left right of or which how many on 's , ? more than and side"
texts = st.text() | st.lists(st.sampled_from(VOCABULARY.split()), max_size=12).map(" ".join)


@given(texts)
def test_a_cleaned_line_is_one_printable_line(text):
    assert plain_line(text).isprintable()


@given(
    st.lists(st.text(max_size=20), min_size=2, max_size=4),
    st.sampled_from(["", "Here:\n```json\n"]),
)
def test_json_is_found_whole_or_not_at_all(items, lead):
    text = json.dumps({"objects": items, "facts": items})
    assert parse(Facts, lead + text + "\n```") == Facts(objects=items, facts=items)
    assert parse(Facts, lead + text[:-1]) is None


@pytest.mark.parametrize(
    ("reply", "line"),
    [
        ("a draft</think>\n**Answer:** 0", "0"),
        ("<think>never closed", ""),
        ("1. What is *that*?", "What is that?"),
        ("3.5", "3.5"),
        ("-4", "-4"),
    ],
)
def test_only_the_final_reply_counts(reply, line):
    assert plain_line(reply) == line


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("What is the cat doing and why is it there?", "compound question"),
        ("Is it a cat? Is it a dog?", "compound question"),
        ("What is the the cat on?", "garbled question"),
        ("What is the cat of the cat of the cat?", "garbled question"),
        ("Is the cat larger than?", "garbled question"),
        ("The image shows a cat.", "not a question"),
        ("", "not a question"),
        ("What color is the boy's hat?", None),
        ("If the tray tipped, which glass would fall first?", None),
        ("Why might the cyclist have stopped?", None),
        ("Which drawer holds both forks and spoons?", None),
        ("Name the thing that hides the socket.", None),
    ],
)
def test_form_asks_only_for_one_clear_question(question, reason):
    assert flaw(question) == reason


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("Is the cup red or blue?", ["red", "blue"]),
        ("Is the cup to the left or to the right of the pan?", ["left", "right"]),
        ("Which is higher: the cup, the gas can or the pan?", ["cup", "gas can", "pan"]),
        ("What is in the cup?", []),
    ],
)
def test_options_in_a_question(question, options):
    assert offered(question) == options


def test_names_of_two_words_and_names_that_end_in_s_stay_whole():
    listed = "- Gas can\n- Lens\n- Traffic light\n- Camera\n- Men\n- Woman\n- Red car\n- Red bus"
    names = {"gas can", "lens", "traffic light", "camera", "man", "woman", "car", "bus"}
    assert set(names_in([listed])) == names and names_in(["- Trash cans"]) == {"trash can": 1}
    assert [phrase.name for phrase in things_in("Is the bear black?")] == ["bear"]


def test_names_are_counted_once_for_each_text_without_junk():
    texts = ["A man rides a brown horse.", "Objects:\n- 2 horses\n- Sky\n- A group of trees"]
    assert names_in(texts) == {"horse": 2, "man": 1, "tree": 1}


@pytest.mark.parametrize(
    "name", ["bus", "wine glass", "person", "knife", "puppy", "tie", "toy", "bench"]
)
def test_plurals_come_back(name):
    assert singular(plural(name)) == name != plural(name)

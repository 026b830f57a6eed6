"""The parsers: of questions, of answers and of replies."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askance.questions.form import flaw, is_vague
from askance.questions.look import Facts, names_in
from askance.questions.reading import flipped, read
from askance.questions.replies import parse, plain_line
from askance.questions.words import plural, singular


@pytest.mark.parametrize(
    ("question", "kind", "things", "form"),
    [
        ("Is there a stop sign in the image?", "presence", ("stop sign",), "yes-no"),
        ("Are there any people here? Answer yes or no.", "presence", ("person",), "yes-no"),
        ("does the picture contain an umbrella", "presence", ("umbrella",), "yes-no"),
        ("Is a dining table present?", "presence", ("dining table",), "yes-no"),
        ("Can you see any wine glasses?", "presence", ("wine glass",), "yes-no"),
        ("Is there a cup on a table?", "yes or no", ("cup", "table"), "yes-no"),
        ("Is there a dog sleeping?", "yes or no", ("dog",), "yes-no"),
        ("Is there no dog?", "yes or no", (), "yes-no"),
        ("How many teddy bears are visible?", "count", ("teddy bear",), "number"),
        ("What is the total number of buses?", "count", ("bus",), "number"),
        ("How many men are wearing hats?", "count where", ("men",), "number"),
        ("How many cups are on the left?", "count where", ("cups",), "number"),
        ("What number is on the bus?", "written", ("bus",), "open"),
        ("Which side of the photo is the cat on?", "side", ("cat",), "end"),
        ("Is the cat in the left half of the image?", "side", ("cat",), "yes-no"),
        ("Is the cat left or right of the potted plant?", "order", ("cat", "potted plant"), "end"),
        ("Relative to the bed, is the cat on the left?", "order", ("cat", "bed"), "yes-no"),
        ("On which side of the bed is the cat?", "order", ("cat", "bed"), "end"),
        ("Which is more to the right, the cat or the bed?", "order", ("cat", "bed"), "thing"),
        ("Is the clock above or below the door?", "height", ("clock", "door"), "end"),
        ("Is the cat on top of the bed?", "yes or no", ("cat", "bed"), "yes-no"),
        ("Is the cat looking left?", "yes or no", ("cat",), "yes-no"),
        ("Does the cat look left?", "yes or no", ("cat",), "yes-no"),
        ("Is the cup on the man's left?", "yes or no", ("cup", "man"), "yes-no"),
        ("Is the man's left hand up?", "yes or no", ("man",), "yes-no"),
        ("From the viewer's perspective, is the man on the left?", "side", ("man",), "yes-no"),
        ("What is left of the cat?", "other", ("cat",), "open"),
        ("What is the man holding?", "held or worn", ("man",), "open"),
    ],
)
def test_a_question_is_closed_only_if_every_word_is_accounted_for(question, kind, things, form):
    reading = read(question)
    assert (reading.kind, reading.things, reading.form) == (kind, things, form)


VOCABULARY = "is are the a cat dogs left right of or which how many on 's , ? more than and side"
texts = st.text() | st.lists(st.sampled_from(VOCABULARY.split()), max_size=12).map(" ".join)


@given(texts)
def test_any_text_gets_a_reading_that_can_be_answered(text):
    reading = read(text)
    assert reading.form in ("open", "number") or len(set(reading.options)) == 2
    assert flaw(text) or is_vague(text, reading) in (True, False)
    assert flipped(flipped(text)) == text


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
    "question",
    [
        "What object is in the image?",
        "What is the laptop on the desk?",
        "What color is the table's background?",
        "What kind of plant are they eating?",
        "What color are the sink?",
        "What is the cat doing and why is it there?",
    ],
)
def test_hard_looking_nonsense_is_refused_on_its_words(question):
    assert flaw(question) or is_vague(question, read(question))


@pytest.mark.parametrize(
    "question",
    [
        "What is the cat sitting on?",
        "What color is the boy's hat?",
        "What color are the boy's shoes?",
    ],
)
def test_plain_questions_are_not(question):
    assert not flaw(question) and not is_vague(question, read(question))


def test_names_are_counted_once_for_each_text_without_junk():
    texts = ["A man rides a brown horse.", "Objects:\n- 2 horses\n- Sky\n- A group of trees"]
    assert names_in(texts) == {"horse": 2, "man": 1, "tree": 1}


@pytest.mark.parametrize(
    "name", ["bus", "wine glass", "person", "knife", "puppy", "tie", "toy", "bench"]
)
def test_plurals_come_back(name):
    assert singular(plural(name)) == name != plural(name)

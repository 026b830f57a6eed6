import pytest

from askance.evaluation.answers import mark
from askance.inputs.pairs import Pair


@pytest.mark.parametrize(
    ("question", "answer", "reply", "correct", "parsed"),
    [
        ("Is it wet?", "no", "No, it is dry.", True, True),
        ("Is it wet?", "no", "No idea", False, False),
        ("Can you spot a bus?", "yes", "Bus.", True, True),
        ("How many?", "0", "There are none.", True, True),
        ("How many?", "1", "No one can tell", False, False),
        ("How many?", "2", "2 or 3", False, False),
        ("Is the cat left or right of the dog?", "left", "To the left of the dog.", True, True),
        ("Is the cat left or right of the dog?", "left", "Yes.", False, False),
        ("What is it?", "a cat", "", False, False),
        ("What is it?", "a cat", "Let me look closely.\n**Answer:** cat", True, True),
        ("How many?", "5", "The top shelf has 2 cups.\nThe answer is 5.", True, True),
    ],
)
def test_a_reply_is_read_as_a_person_would(question, answer, reply, correct, parsed, views):
    marked = mark(Pair(views[0], question, answer), reply)
    assert (marked.correct, marked.parsed) == (correct, parsed)


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ("The pot is at the left edge.\nSo the answer is (B).", "right"),
        (r"\boxed{B}", "right"),
        ("<answer>A</answer>", "left"),
        ("B is correct.", "right"),
        ("The answer is not (B).", None),
        ("A pot", None),
    ],
)
def test_a_choice_is_read_or_counted_as_unclear(reply, meant, views):
    marked = mark(Pair(views[0], "Where?", "right", ("left", "right")), reply)
    assert (marked.correct, marked.parsed) == (meant == "right", meant is not None)

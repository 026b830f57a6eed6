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
    ],
)
def test_a_reply_is_read_as_a_person_would(question, answer, reply, correct, parsed, views):
    marked = mark(Pair(views[0], question, answer), reply)
    assert (marked.correct, marked.parsed) == (correct, parsed)

import subprocess
import sys

import pytest

from askance.scoring.score import chosen, same_answer, score


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("The answer is B", "None"),
        ("(C)", "a dog"),
        ("b.", "None"),
        ("A dog", "a dog"),
        ("None", "None"),
        ("A or B", None),
        ("It is a cat or a dog", None),
        ("D", None),
        ("", None),
    ],
)
def test_a_choice_is_read_and_never_guessed(reply, choice):
    assert chosen(reply, ["a cat", "None", "a dog"]) == choice


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Two", "2", True),
        ("The dog is grey.", "gray", True),
        ("3.5", "35", False),
        ("-4", "4", False),
        ("007", "7", False),
        ("1,000", "1000", True),
        ("2.50", "2.5", True),
        ("100", "1", False),
        ("A+", "A-", False),
        ("white and red", "Red and white", True),
        ("boy chasing girl", "girl chasing boy", False),
        ("red", "red and white", False),
        ("on the table", "under the table", False),
    ],
)
def test_free_answers_match_only_when_they_say_the_same(first, second, same):
    assert same_answer(first, second, "What about the dog?") == same


def test_ten_answers_are_votes_and_any_other_number_are_alternatives():
    votes = ["2"] * 5 + ["two", "3", "three", "4", "many"]
    earned = [score(reply, "How many?", "2", answers=votes) for reply in ("Two", "3", "many", "5")]
    assert earned == pytest.approx([1, 2 / 3, 1 / 3, 0])
    assert score("4", "How many?", "2", answers=votes[1:]) == 1
    assert score("Yes, it is.", "Is it wet?", "no", answers=["no"] * 9 + ["yes"]) == 1 / 3


@pytest.mark.parametrize("reply", ["<think>It is 3", "3 <think>or is it", "<think>3</think>", " "])
@pytest.mark.parametrize("metric", ["match", "number"])
def test_a_reply_that_ends_in_its_thoughts_is_unparsed(reply, metric):
    assert score(reply, "How far?", "3", metric=metric) is None
    assert score("<think>9?</think>3", "How far?", "3", metric=metric) == 1


def test_another_answer_is_wrong_and_an_unclear_one_is_unparsed():
    replies = ["A horse.", "A cat or a dog.", "A cat. A dog.", "I can't tell."]
    assert [score(reply, "What is it?", "cat") for reply in replies] == [0, None, None, None]


def test_an_exact_match_loads_nothing_slow():
    code = """import sys
from askance.scoring.score import score
assert score("Red.", "Which?", "red") == score("B", "Which?", "y", ["x", "y"]) == 1
slow = "torch PIL inflect askance.recipes askance.inputs askance.engines".split()
print(*set(slow) & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []

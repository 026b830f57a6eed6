from hypothesis import given
from hypothesis import strategies as st

from askance.english.words import normal
from askance.recipes.records import Candidate
from askance.recipes.select import COMMON, REPEAT, UNBALANCED, Selection, balanced, quotas


@given(st.integers(1, 50), st.integers(1, 400), st.integers(1, 9))
def test_a_budget_is_spent_exactly_and_evenly(images, pairs, per_image):
    shares = quotas(images, pairs, per_image)
    assert sum(shares) == min(pairs, images * per_image)
    assert max(shares) - min(shares) <= 1


def test_of_24_questions_the_six_that_differ_by_more_than_case_stay():
    six = [
        f"Is the {a} {side} of the sofa?"
        for a in ("cat", "dog", "cup")
        for side in ("left", "right")
    ]
    asked = [Candidate(case(q)) for case in (str, str.upper, str.lower, str.title) for q in six]
    assert Selection(1).overrule(asked, set(), 24) == dict.fromkeys(range(6, 24), REPEAT)


def test_one_question_is_capped_across_images():
    selection, reasons = Selection(10), []
    for _ in range(4):
        reasons.append(selection.overrule([Candidate("What is it?")], set(), 1).get(0))
        selection.count([normal("What is it?")])
    assert reasons == [None, None, COMMON, COMMON]


def test_a_free_yes_needs_a_free_no_on_its_image():
    yes, no = (Candidate("Is it?", answer, "free") for answer in ("yes", "no"))
    drawn = Candidate("Is it?", "yes", "order")
    rows = balanced([yes, drawn, no, yes, yes], [no, yes, no.rejected("unsure")])
    assert [row.reason for row in rows] == [None, None, None, UNBALANCED, UNBALANCED]

"""A changed digit, sign, unit or negation never matches, however the reply is worded."""

from datetime import date

import inflect
from hypothesis import given, settings
from hypothesis import strategies as st

from askance.scoring.score import score
from askance.scoring.vocabulary import KNOWN

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
wordings = st.sampled_from(
    [
        "{}",
        "**{}**",
        'It says "{}".',
        "I think it is {}.",
        "Let me look.\nAnswer: {}",
        "<think>Hm.</think><answer>{}</answer>",
        "\\boxed{{{}}}",
        '{{"answer": "{}"}}',
    ]
)
numbers = st.builds(
    lambda whole, form, cents: form.format(whole) + cents,
    st.integers(1, 10**12),
    st.sampled_from(["{}", "{:,}"]),
    st.sampled_from(["", ".5", ".05", ".125"]),
)
UNITS = ["${}", "€{}", "£{}", "{}%", "{} kg", "{} g", "{} km", "{} cm", "{}°C", "{}°F", "{} cents"]
units = st.sampled_from(UNITS)
things = st.sampled_from(["milk", "red", "a dog", "open", "5", "on the table", "May 1998", "$3"])


def only_the_first_matches(wording, answer, changed):
    assert score(wording.format(answer), "What is shown?", answer) == 1
    assert not score(wording.format(changed), "What is shown?", answer)
    assert not score(wording.format(answer), "What is shown?", changed)


@seeded
@given(wordings, numbers, units | st.just("{}"), st.data())
def test_a_changed_digit_never_matches(wording, number, unit, data):
    at = data.draw(st.sampled_from([at for at, c in enumerate(number) if c.isdigit()]))
    digit = data.draw(st.sampled_from("0123456789".replace(number[at], "")))
    changed = number[:at] + digit + number[at + 1 :]
    only_the_first_matches(wording, unit.format(number), unit.format(changed))


@seeded
@given(
    wordings, numbers, units | st.just("{}"), st.sampled_from(["-", "\u2212", "minus ", "<", "> "])
)
def test_a_changed_sign_never_matches(wording, number, unit, sign):
    only_the_first_matches(wording, unit.format(number), sign + unit.format(number))


@seeded
@given(wordings, numbers, st.permutations(UNITS))
def test_a_changed_unit_never_matches(wording, number, shuffled):
    only_the_first_matches(wording, shuffled[0].format(number), shuffled[1].format(number))


@seeded
@given(wordings, things, st.sampled_from(["not ", "no ", "never ", "without ", "anything but "]))
def test_a_negation_never_matches(wording, thing, negation):
    only_the_first_matches(wording, thing, negation + thing)


@seeded
@given(wordings, things, st.text("bdgklmnoprtu", min_size=3).filter(lambda word: word not in KNOWN))
def test_an_unknown_word_is_never_passed_over(wording, thing, word):
    assert not score(wording.format(f"{word} {thing}"), "What is shown?", thing)


@seeded
@given(wordings, st.integers(0, 10**7))
def test_a_number_matches_its_words(wording, number):
    spelled = inflect.engine().number_to_words(number).replace(",", "")
    assert score(wording.format(spelled), "How many?", f"{number:,}") == 1
    assert not score(wording.format(spelled), "How many?", f"{number + 1:,}")


@seeded
@given(
    wordings,
    st.lists(st.dates(date(1900, 1, 1), date(2099, 1, 1)), min_size=2, max_size=2, unique=True),
    st.sampled_from(["%B %d, %Y", "%d %b %Y", "%d-%b-%Y", "%Y/%m/%d"]),
)
def test_a_date_matches_only_the_same_day(wording, days, form):
    reply = wording.format(days[0].strftime(form))
    assert [bool(score(reply, "When?", day.isoformat())) for day in days] == [True, False]


PIECES = """yes no not or and but so wait answer is the a A B 1 2.5 $ % than with on of , . : ( ) ?
    = \\boxed{ } <answer> May 3rd : / cat 9:00 pm million picture person only up right"""
texts = st.text() | st.lists(st.sampled_from(PIECES.split()), max_size=12).map(" ".join)


@settings(seeded, max_examples=500)
@given(texts, texts, texts, st.lists(texts, max_size=3))
def test_any_texts_get_a_score_or_none(reply, question, answer, others):
    assert score(reply, question, answer, answers=others) in (0, 1, None)
    assert score(reply, question, answer, choices=[answer, *others]) in (0, 1, None)

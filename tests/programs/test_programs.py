"""Programs, against made-up images whose truth is known."""

from collections import Counter
from functools import cache
from itertools import islice
from math import dist
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askance.english.colours import alike, colour_named
from askance.english.words import indefinite, plural, singular
from askance.facts.records import Facts, Group, Thing
from askance.programs.drawing import deepen, draw
from askance.programs.evaluation import NoAnswer, evaluate
from askance.programs.parsing import parse
from askance.programs.phrases import label
from askance.programs.skills import SKILLS
from askance.programs.steps import (
    PROGRAM,
    Among,
    Beside,
    Coloured,
    Find,
    InRow,
    Nearest,
    Program,
    Ranked,
    Related,
)
from askance.programs.wording import word

NAMES = (
    "cup",
    "traffic light",
    "gas can",
    "hot dog",
    "orange",
    "price tag",
    "bus",
    "person",
    "lens",
    "jeans",
)


def group(name, *places, half=0.125):
    things = tuple(
        Thing(name, (x - half, y - half, x + half, y + half), 3, "test", half != 0.125, colour, 3)
        for x, y, colour in sorted(places)
    )
    return Group(name, 3 if places else -3, "test", len(places), 3, things)


def world(seed):
    """In turn: a few single things in regions, several outlined things of a name, and a shelf."""
    random = Random(seed)
    names = random.sample(NAMES, 7)

    def colour():
        return random.choice(("red", "blue", "white", "green", "" if seed % 3 == 0 else "red"))

    groups = [group(name) for name in names[5:]]
    for name in names[: 2 if seed % 3 == 2 else 5]:
        count = random.choice((1, 1, 2, 3, 4)) if seed % 3 == 1 else 1
        places = [
            (random.uniform(0.1, 0.9), random.uniform(0.1, 0.9), colour()) for _ in range(count)
        ]
        groups.append(group(name, *places, half=random.uniform(0.02, 0.07) if seed % 3 else 0.125))
    if seed % 3 == 2:
        places = [(x / 7, y / 4, colour()) for x in range(1, 7) for y in (1, 2, 3)]
        groups.append(group("bottle", *places, half=0.04))
    return Facts(tuple(groups), random.choice((0.75, 1.5)))


@cache
def drawn():
    found = []
    for seed in range(18):
        facts, random = world(seed), Random(seed)
        for skill in SKILLS:
            programs = [
                p
                for chain in (False, True)
                for p in islice(draw(skill, facts, random, chain=chain), 3)
            ]
            programs += [
                p for first in programs[:1] for p in islice(deepen(first, facts, random), 2)
            ]
            if skill in ("larger", "between"):  # Their yes-or-no forms come late.
                programs += list(draw(skill, facts, random))[-4:]
            found += [(program, facts, evaluate(program, facts)) for program in programs]
    return found


def truth(program, facts):
    def far(t, way):
        x, y = t.centre if t else (0.5, 0.5)
        area = (t.box[2] - t.box[0]) ** 2 if t else 0
        return {"left": -x, "right": x, "top": -y, "bottom": y, "large": area, "small": -area}[way]

    def apart(a, b):
        return dist(*((t.centre[0] * facts.aspect, t.centre[1]) for t in (a, b)))

    def one(step):
        (thing,) = every(step)
        return thing

    def every(step):
        match step:
            case Find(name):
                return list(facts.group(name).things)
            case Among(things):
                return [one(each) for each in things]
            case Beside(way, anchor):
                at = int(way in ("left", "right"))
                own = one(anchor)
                lane = [
                    t
                    for t in facts.things
                    if t.box[at] < own.box[at + 2] and own.box[at] < t.box[at + 2]
                    if far(t, way) > far(own, way)
                ]
                return [min(lane, key=lambda t: far(t, way))]
            case Coloured(of, colour):
                return [t for t in every(of) if t.colour == colour]
            case Related(of, way, anchor):
                return [t for t in every(of) if far(t, way) > far(anchor and one(anchor), way)]
            case InRow(of, row):
                return [t for t in every(of) if round(t.centre[1] * 4) == row % 4]
            case Ranked(of, way, nth):
                return [sorted(every(of), key=lambda t: far(t, way))[-nth]]
            case Nearest(of, anchor):
                return [min(every(of), key=lambda t: apart(t, one(anchor)))]

    def yes(holds):
        return "yes" if holds else "no"

    skill, steps, way = program.skill, program.things, program.way
    counts = [len(every(step)) for step in steps]
    if skill == "count":
        return str(counts[0])
    if skill == "presence":
        return label(steps[counts.index(max(counts))]) if way == "which" else yes(all(counts))
    if skill == "more":
        wins = counts[0] > counts[1] if "more" in way else counts[0] < counts[1]
        return yes(wins) if "than" in way else label(steps[not wins], "s")
    if skill == "neighbour":
        return one(steps[0]).name if "jeans" not in one(steps[0]).name else "pair of jeans"
    things = [one(step) for step in steps]
    a, b = (*things, None)[:2]
    match skill, way:
        case ("side" | "order", ""):
            return "left" if far(a, "left") > far(b, "left") else "right"
        case ("height", "" | "higher" | "half"):
            pair = {
                "": ("above", "below"),
                "higher": ("higher", "lower"),
                "half": ("top", "bottom"),
            }
            return pair[way][far(a, "top") < far(b, "top")]
        case ("side" | "order" | "height", _) | ("larger", "larger" | "smaller"):
            way = {"larger": "large", "smaller": "small"}.get(way, way)
            return yes(far(a, way) > far(b, way))
        case ("extreme" | "larger", _):
            return label(max(steps, key=lambda step: far(one(step), way)))
        case ("nearest", _):
            best = min(steps[1:], key=lambda step: apart(one(step), a))
            return yes(best == steps[1]) if way else label(best)
        case ("between", _):
            best = min(steps, key=lambda step: sum(apart(one(step), t) for t in things))
            return label(best) if way else yes(best == steps[0])
        case ("same", _):
            return ("different", "same")[a.colour == b.colour] if way else yes(a.colour == b.colour)
    return yes(a.colour == way) if way and " or " not in way else a.colour


def test_answers_are_those_of_the_coordinates():
    assert {program.skill for program, _, _ in drawn()} == set(SKILLS)
    for program, facts, result in drawn():
        assert result.answer == truth(program, facts), program
        assert result.margin >= 1 and result.wrong and result.answer not in result.wrong
        assert PROGRAM.validate_json(PROGRAM.dump_json(program)) == program
    assert "Ranked" in PROGRAM.json_schema()["$defs"]


def test_wordings_parse_back():
    random, lost = Random(0), []
    for program, facts, result in drawn():
        question = word(program, random)
        assert len(question.split()) <= 29, question
        back = parse(question)
        if not back or (back.skill, back.things) != (program.skill, program.things):
            lost.append((question, back))
        else:
            assert evaluate(back, facts).answer == result.answer, question
    assert not lost, (len(lost), lost[:: 1 + len(lost) // 8])


@pytest.mark.parametrize("pair", [("yes", "no"), ("left", "right"), ("higher", "lower")])
def test_answers_are_balanced(pair):
    counts = Counter(result.answer for _, _, result in drawn())
    assert 0.4 < counts[pair[0]] / (counts[pair[0]] + counts[pair[1]]) < 0.6


def test_the_mirror_swaps_left_and_right_alone():
    for program, facts, result in drawn()[::3]:
        text = PROGRAM.dump_json(program).decode()
        swapped = text.replace("left", "@").replace("right", "left").replace("@", "right")
        answer = evaluate(PROGRAM.validate_json(swapped), facts.mirror(), strict=False).answer
        assert (
            answer.replace("left", "@").replace("right", "left").replace("@", "right")
            == result.answer
        )


TABLE = Facts(
    (
        group("cup", (0.15, 0.5, "red")),
        group("fork", (0.5, 0.5, "silver")),
        group("bowl", (0.85, 0.5, "white")),
        group("car", (0.2, 0.2, "red"), (0.8, 0.2, "blue")),
        group("dog"),
    )
)


@pytest.mark.parametrize(
    ("question", "answer", "depth"),
    [
        ("Is the cup to the left of the fork? Answer yes or no.", "yes", 2),
        ("On which side of the fork is the bowl?", "right", 2),
        ("Which side of the image is the cup on?", "left", 1),
        ("What colour is the cup in this photo?", "red", 1),
        ("Of the cup and the bowl, is the one further left red or white?", "red", 3),
        ("Of the cup and the bowl, is the red one left or right of the fork?", "left", 4),
        ("Does the image contain any dogs?", "no", 1),
        ("Can you see both a cup and a dog?", "no", 1),
        ("How many dogs are there?", "0", 1),
        ("How many red cars can you see?", "1", 3),
        ("Count the number of cars.", "2", 1),
        ("Is the fork between the cup and the bowl?", "yes", 3),
    ],
)
def test_answers_and_depths(question, answer, depth):
    result = evaluate(parse(question), TABLE)
    assert (result.answer, result.depth) == (answer, depth)


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("What color is the dog?", "false premise"),
        ("What color is the green car?", "false premise"),
        ("What color is the car?", "more than one such thing"),
        ("Is the cup bigger than the bowl?", "not measured"),
        ("Is the cup above the bowl?", "too close to call"),
        ("Is the fork the same color as the bowl?", "too close to call"),
        ("Is the red cup left of the bowl?", "a step is not needed"),
        ("Is the red car above the bowl?", "a step is not needed"),
        ("How many leftmost cars are there?", "no such program"),
    ],
)
def test_reasons(question, reason):
    with pytest.raises(NoAnswer, match=reason):
        evaluate(parse(question), TABLE)


WORKTOP = (
    group("jar", (0.1, 0.5, "green"), half=0.05),
    group("cup", (0.25, 0.5, "red"), half=0.05),
    group("kettle", (0.4, 0.5, "white"), half=0.06),
    group("bowl", (0.9, 0.5, "white"), half=0.05),
    group("table", (0.5, 0.5, "brown"), half=0.49),
)


@pytest.mark.parametrize(
    ("question", "answer", "depth"),
    [
        ("What colour is the thing to the left of the kettle?", "red", 3),
        ("Is the object immediately to the right of the jar red or blue?", "red", 3),
        ("Which item is directly left of the cup?", "jar", 2),
        ("What is directly to the left of the cup, a jar or a bowl?", "jar", 2),
        ("Is the thing that is right of the cup the same color as the bowl?", "yes", 4),
    ],
)
def test_a_thing_is_found_by_its_neighbour_alone(question, answer, depth):
    result = evaluate(parse(question), Facts(WORKTOP))
    assert (result.answer, result.depth) == (answer, depth)


@pytest.mark.parametrize(
    ("question", "more"),
    [
        ("What is directly to the right of the kettle?", ()),  # The gap has room for anything.
        ("What is directly above the kettle?", ()),
        ("What is to the left of the kettle?", (group("egg", (0.3, 0.55, ""), half=0.02),)),
    ],
)
def test_a_neighbour_must_leave_no_doubt(question, more):
    with pytest.raises(NoAnswer, match="not measured"):
        evaluate(parse(question), Facts((*WORKTOP, *more)))


def test_deepening_hides_a_thing_behind_its_neighbour():
    facts = Facts(WORKTOP)
    deeper = list(deepen(parse("What color is the cup?"), facts, Random(0)))
    assert {name for program in deeper for name in program.names} == {"jar", "kettle"}
    assert {evaluate(program, facts).answer for program in deeper} == {"red"}


@pytest.mark.parametrize(
    "question",
    [
        "Is the cup directly above the plate?",
        "What is the man holding?",
        "Is the dog facing left?",
        "Is the cup on the man's left?",
        "What is the number on the bus?",
        "How many cookies are left?",
        "Is there a dog sleeping?",
        "How many people are wearing hats?",
        "Is the dog sitting on the left?",
        "Is there a cup? Is it full?",
        "Is there a cup on the table?",
        "How many people are standing?",
        "How many people wear hats?",
        "Is the dog asleep on the left?",
        "Which is closer to the camera, the dog or the cat?",
        "",
    ],
)
def test_other_questions_are_no_programs(question):
    assert parse(question) is None


def test_names():
    assert parse("Is the bear black?") == Program("attribute", (Find("bear"),), "black")
    assert parse("Is the bear light brown?") == Program("attribute", (Find("bear"),), "brown")
    assert parse("Is the traffic light red?").names == {"traffic light"}
    assert parse("Is there a red panda?").things == (Coloured(Find("panda"), "red"),)
    assert parse("Is there a red panda?", ["red panda"]).things == (Find("red panda"),)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.sampled_from(
            (
                "is there",
                "is",
                "the",
                "cup",
                "cars",
                "red",
                "left of",
                "of",
                "one",
                "or",
                "and",
                "second",
                "how many",
                "?",
                "é",
            )
        ),
        max_size=9,
    )
)
def test_any_text_gives_an_answer_a_reason_or_no_program(parts):
    if program := parse(" ".join(parts)):
        try:
            assert evaluate(program, TABLE).answer
        except NoAnswer as refusal:
            assert refusal.reason


def test_drawing_and_deepening_keep_what_was_asked_about():
    about = ["cup" in p.names for p in draw("order", TABLE, Random(0), about={"cup"})]
    assert about and all(about)
    deeper = list(deepen(parse("What color is the cup?"), TABLE, Random(0)))
    assert deeper and all("cup" in p.names and p.is_chain for p in deeper)


@pytest.mark.parametrize(
    "pair",
    [
        "gas can/gas cans",
        "lens/lenses",
        "bus/buses",
        "glass/glasses",
        "dress/dresses",
        "grass/grasses",
        "ski/skis",
        "person/people",
        "jeans/jeans",
        "knife/knives",
        "cookie/cookies",
        "slice of pizza/slices of pizza",
        "vase/vases",
        "sheep/sheep",
        "can/cans",
    ],
)
def test_number(pair):
    one, many = pair.split("/")
    assert (singular(one), singular(many), plural(one), plural(many)) == (one, one, many, many)


def test_articles_and_colours():
    assert [indefinite(n) for n in ("umbrella", "jeans")] == ["an umbrella", "a pair of jeans"]
    assert (colour_named("Grey."), colour_named("red and white")) == ("gray", None)
    assert alike("grey", "silver") and not alike("red", "blue")

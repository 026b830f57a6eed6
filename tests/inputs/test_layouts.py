"""What is really asked and taught for other people's rows, and again after each export."""

import ast
import json

import pandas
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow.parquet import write_table

import askance
from askance import UserError
from askance.evaluation.answers import request
from askance.exports.sheets import vlmevalkit
from askance.inputs.choices import split
from askance.inputs.pairs import Pair, read_pairs, read_rows, read_training_pairs
from askance.inputs.reviews import Opinion, Reviews
from askance.prompts import Prompts
from askance.training.examples import to_examples

ONE, TWO = "photos/000.png", "photos/001.png"
PETS = ("cat", "dog", "eel")


@pytest.fixture
def write(photos, tmp_path):
    def write(*rows, name="a.jsonl"):
        rows, path = [{"image": ONE, "question": "Which?"} | row for row in rows], tmp_path / name
        if name.endswith(".csv"):
            pandas.DataFrame(rows, dtype=object).to_csv(path, index=False)
        else:
            path.write_text("\n".join(map(json.dumps, rows)))
        return path

    return write


@pytest.fixture
def read(write, tmp_path):
    def read(*rows, **options):
        pairs = read_training_pairs(write(*rows, **options), tmp_path / "out")
        again = write(*(pair.row for pair in pairs), name="again.jsonl")
        assert read_training_pairs(again, tmp_path / "out") == pairs
        return pairs

    return read


def chat(asked, replied, *before, **turn):
    turns = [{"role": "user", "content": asked}, {"role": "assistant", "content": replied, **turn}]
    return {"question": None, "messages": [*before, *turns]}


def taught(pair):
    [example] = to_examples([pair], "answering", Prompts())
    return example.prompt.text, example.target


@pytest.mark.parametrize(
    "row",
    [
        {"options": PETS, "answer": "b"},
        {"options": str(list(PETS)), "answer": "B. dog"},
        {"options": {"A": "cat", "B": "dog", "C": "eel"}, "answer": "(B)"},
        {"options": ["(A) cat", "(B) dog", "(C) eel"], "answer": "Dog"},
        {"options": "A. cat B. dog C. eel", "answer": "B"},
        {"choices": {"label": ["A", "B", "C"], "text": PETS}, "answer": "B"},
        {"choices": PETS, "answer": 1},
        {"choices": PETS, "label": 1.0},
        {"choices": PETS, "correct_choice_idx": 1},
        {"answers": PETS, "correct_answer": "dog"},
        {"Option A": "cat", "Option B": "dog", "Option C": "eel", "Option D": "", "Answer": "B"},
        {"choice_1": "cat", "choice_2": "dog", "choice_3": "eel", "answer": "2"},
        {"a": "cat", "b": "dog", "c": "eel", "answer": "b"},
        {"A": "cat", "B": "dog", "C": "eel", "D": "nan", "hint": "nan", "answer": "B"},
        {"question": "Which?\n(A) cat\n(B) dog\n(C) eel", "answer": "B"},
        chat("Question: Which?\nChoices:\nA. cat\nB. dog\nC. eel\nAnswer with the letter.", "B"),
    ],
)
def test_options_are_asked_however_they_are_laid_out(row, read):
    [pair] = read(row)
    assert (pair.question, pair.choices, pair.answer, pair.answers) == ("Which?", PETS, "dog", ())
    text, target = taught(pair)
    assert target == "B" and [text.count(pet) for pet in PETS] == [1, 1, 1]


@pytest.mark.parametrize(
    ("options", "answers", "more", "meant"),
    [
        (["4", "1", "2"], [1], {"hint": "Only the red."}, ["1"]),
        (["1", "2", "3"], [2], {"hint": ""}, ["3"]),
        (["1", "2", "3"], [2, 0], {}, ["3", "1"]),
        (["1", "2", "3"], [2, 3], {}, ["2", "3"]),
        (["1", "2", "3"], ["2"], {}, ["2"]),
        ([1, 2, 3], [2], {}, ["2"]),
        (PETS, [1, 3], {}, ["cat", "eel"]),
        (PETS, ["1", "0"], {}, ["dog", "cat"]),
        (["True", "False"], [False], {}, ["False"]),
        (["1", "2", "3"], [2], {}, None),
        (PETS, ["1", "2"], {}, None),
        (PETS, [0, 3], {}, None),
    ],
)
def test_a_number_is_an_index_or_an_option_by_the_whole_file(options, answers, more, meant, read):
    rows = [{"choices": options, "answer": answer} | more for answer in answers]
    if meant is None:
        with pytest.raises(UserError, match="letter"):
            read(*rows)
    else:
        pairs = read(*rows)
        assert [pair.answer for pair in pairs] == meant
        assert more.get("hint", "") in taught(pairs[0])[0]


def test_letters_that_name_things_in_a_sentence_are_no_options(read):
    asked = ("Is (A) nearer than (B) is?", "Which is nearer: (A) or (B)?")
    assert not any(p.choices for p in read(*({"question": q, "answer": "A"} for q in asked)))


@pytest.mark.parametrize(
    "options", ["\nA. cat\nB dog\nC. eel", "\nA cat\nB. dog\nC.eel", " A. cat B. dog C. eel"]
)
def test_realworldqas_irregular_options_are_all_found(options, read):
    asked = f"A pet is here.\nWhich?{options}\nPlease answer directly with only the letter."
    [pair] = read({"question": asked, "answer": "C"})
    assert (pair.question, pair.choices, pair.answer) == ("A pet is here.\nWhich?", PETS, "eel")


@settings(derandomize=True)
@given(
    st.lists(
        st.from_regex(r"[A-Z]?[a-z]{2,6}( [a-z0-9]{1,4})?", fullmatch=True), min_size=2, max_size=6
    ),
    st.sampled_from(["\n{}. {}", "\n({}) {}", "\n{}: {}", " ({}) {}", " {}. {}"]),
)
def test_written_options_are_read_back(options, form):
    options = [f"{option}s" for option in options]
    asked = "Which?" + "".join(map(form.format, "ABCDEF", options))
    assert split(asked) == ("Which?", tuple(options), "")


def test_a_review_finds_a_row_whose_options_are_in_its_question(write, tmp_path):
    row = {"question": "Which?\nA. cat\nB. dog", "answer": "A"}
    fixed = {"verdict": "correct", "new_question": row["question"], "new_answer": "B"}
    for id, verdict in (("one", {"verdict": "drop"}), ("two", fixed)):
        Reviews(tmp_path).add(Opinion(id=id, rater="Ada", **row, **verdict))
    [pair] = read_training_pairs(write(row | {"id": "one"}, row | {"id": "two"}), tmp_path)
    assert taught(pair) == (row["question"], "B")


def test_several_images_in_columns_or_as_bytes_are_all_shown(photos, tmp_path):
    one, two = ((tmp_path / name).read_bytes() for name in (ONE, TWO))
    columns = {f"image_{n}": data and {"bytes": data} for n, data in enumerate([one, two, None], 1)}
    for images in (columns, {"image_bytes": [one, two], "path": "gone.png"}):
        row = {"question": "Which?", "options": PETS, "answer": "B"} | images
        write_table(pa.Table.from_pylist([row]), tmp_path / "a.parquet")
        [pair] = read_pairs(tmp_path / "a.parquet", tmp_path / "out")
        assert [view.path.read_bytes() for view in pair.views] == [one, two]
        assert pair.choices == PETS and json.loads(json.dumps(pair.row))["answer"] == "B"


def test_a_spreadsheets_values_are_read_as_typed_and_ours_survive_it(read, write, tmp_path):
    cells = ["TRUE", "FALSCH", "2.0", "2.50", "SAND", "'2.0"]
    pairs = read(*({"answer": cell} for cell in cells), name="a.csv")
    assert [pair.answer for pair in pairs] == ["yes", "no", "2", "2.50", "SAND", "2.0"]
    out = askance.export(write({"answer": "2.0"}, {"answer": "TRUE"}), tmp_path / "x", format="csv")
    assert [pair.answer for pair in read_pairs(out / "train.csv", out)] == ["2.0", "TRUE"]


@pytest.mark.parametrize(
    "bad",
    [
        *({"answer": "bad", "kept": mark} for mark in (False, 0, "0.0", " No", "FAUX")),
        {"answer": "bad", "reason": "unsure", "figures": {}},
        {"answer": "bad", "label": False},
        chat("Which?", "no") | {"label": 0},
        chat("Which?", "bad") | {"label": "false"},
        chat("Which?", "bad") | {"kto_tag": False},
        chat("Which?", "bad", weight=0),
        chat("Where is <ref-object>?", "<bbox>") | {"objects": {"ref": ["it"], "bbox": [[1] * 4]}},
        chat("<image><video>Which?", "bad") | {"videos": ["a.mp4"]},
    ],
)
def test_a_row_marked_as_bad_is_not_taught_scored_or_exported(bad, read, write, tmp_path):
    rows = bad, {"answer": "good", "kept": "WAHR"}
    assert [pair.answer for pair in read(*rows)] == ["good"]
    assert [pair.answer for pair in read_pairs(write(*rows), tmp_path)] == ["good"]
    out = askance.export(write(*rows, name="test.jsonl"), tmp_path / "x", format="csv")
    assert [pair.answer for pair in read_pairs(out / "test.csv", out)] == ["good"]
    with pytest.raises(UserError, match=r"No row is left to use\. Leaving out 1 rows"):
        read(bad)


def test_a_class_is_no_mark_and_an_unknown_mark_is_refused(read):
    assert len(read(*(chat("Which?", "cat") | {"label": n} for n in range(3)))) == 3
    assert len(read({"answer": "no", "label": False}, {"answer": "dented", "label": "bad"})) == 2
    with pytest.raises(UserError, match="line 2: `kept` is 'maybe'"):
        read({"answer": "a", "kept": "maybe"}, name="a.csv")


def test_only_the_checks_own_verdicts_are_checked_again(write, tmp_path):
    rows = [
        {"answer": "a", "kept": False, "figures": {}, "reason": why} for why in ("unsure", None)
    ]
    found = read_rows(write(*rows), tmp_path, None, None, recheck=True)
    assert [isinstance(row, Pair) for row in found] == [True, False]


@pytest.mark.parametrize(("format", "name"), [("csv", "train.csv"), ("llava", "train.json")])
def test_a_system_turn_stays_with_its_row(format, name, read, write, tmp_path):
    order = "Name the part in German."
    rows = (
        chat("<image>This?", "Rad", {"role": "system", "content": order}),
        chat("This?", "Rad") | {"system": order},
    )
    for pair in read(*rows):
        assert taught(pair) == (f"{order}\n\nThis?", "Rad")
        assert request(pair, Prompts()).text == pair.question == f"{order}\n\nThis?"
    out = askance.export(write(*rows), tmp_path / "x", format=format)
    assert {pair.question for pair in read_pairs(out / name, out)} == {f"{order}\n\nThis?"}


@pytest.mark.parametrize(
    ("question", "says_how"),
    [
        ("How many?\nAnswer the question using a single word or phrase.", True),
        ("Is it open? Please answer yes or no.", True),
        ("Respond in JSON. What is shown?", True),
        ("What is the total? Be succinct.", True),
        ("Who wrote it?\nYour response must be concise.", True),
        ("What number is the answer on the board?", False),
        ("Answer this: how many cups are there?", False),
        ("Give the number on the bus.", False),
    ],
)
def test_a_question_gets_one_instruction(question, says_how, read):
    [pair] = read({"question": question, "answer": "3"})
    asked = question + "\nAnswer with a single word or short phrase." * (not says_how)
    assert taught(pair)[0] == Prompts().answering(question) == asked


def test_a_wrapper_round_the_rows_and_chartqas_folder_are_understood(photos, tmp_path):
    photos.rename(tmp_path / "png")
    row = {"imgname": "000.png", "query": "Which?", "label": "14", "split": "ab"}
    (tmp_path / "a.json").write_text(json.dumps({"version": 1, "data": [row]}, indent=1))
    [pair] = read_pairs(tmp_path / "a.json", tmp_path)
    assert (pair.view.path.parent.name, pair.answer, pair.row["split"]) == (
        "png",
        "14",
        "ab",
    )


def test_vlmevalkit_gets_files_that_it_can_score(read, tmp_path):
    def written(*rows):
        vlmevalkit(read(*rows), tmp_path / "a.tsv")
        return pandas.read_csv(tmp_path / "a.tsv", sep="\t")  # As it does.

    votes = ["cat"] * 9 + ["dog"]
    rows = [{"answer": answer} for answer in ("cup", "007", "None", "print(1)")]
    mixed = written(*rows, {"answers": votes}, {"choices": PETS, "answer": "dog"})
    assert "A" not in mixed and mixed["question"][5] == "Which?\nA. cat\nB. dog\nC. eel"
    lists = [["007"], ["None"], ["print(1)"], votes, ["dog", "B"]]
    assert mixed["answer"][0] == "cup" and list(map(ast.literal_eval, mixed["answer"][1:])) == lists
    assert list(read_pairs(tmp_path / "a.tsv", tmp_path)[4].answers) == votes

    rows = {"choices": ["1", "2", "3"], "answer": "3"}, {"choices": ["no", "NA"], "answer": "NA"}
    lettered = written(*rows)
    assert list(lettered["answer"]) == ["C", "B"]
    assert (lettered["C"][0].strip(), lettered["B"][1].strip()) == ("3", "NA")
    assert [pair.answer for pair in read_pairs(tmp_path / "a.tsv", tmp_path)] == ["3", "NA"]

import csv
import json
import tracemalloc

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow.parquet import write_table

from askance import UserError
from askance.inputs.pairs import read_pairs, read_rows
from askance.inputs.tables import read_table
from askance.runs.calibration import read_examples
from askance.settings import Settings

ROWS = [("Which code, in all?", "007"), ("Qué país?", "NA"), ("Who?", "None"), ("How many?", "0")]
LINES = [["image", "question", "answer"], *(["photos/000.png", *row] for row in ROWS)]
OBJECTS = [dict(zip(LINES[0], line, strict=True)) for line in LINES[1:]]


def sheet(delimiter=",", end="\n", lines=LINES):
    return "".join(
        delimiter.join(f'"{cell}"' if delimiter in cell else cell for cell in line) + end
        for line in lines
    )


def said(path, **options):
    return [(p.question, p.answer) for p in read_pairs(path, path.parent / "out", **options)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", sheet()),
        ("a.CSV", "\ufeff" + sheet(";", "\r\n")),
        ("a.csv", sheet(end="\r")),
        ("a.tsv", sheet("\t")),
        ("a.txt", sheet("\t")),
        ("a.csv", "sep=;\n" + sheet(";")),
        ("a.csv", "Questions, final,,\n,,\n" + sheet(end=",,\n") + ",,\n\n"),
        ("a.csv", sheet(lines=[[" Image", "QUESTION ", "Answer"], *LINES[1:]])),
        ("a.csv", sheet().replace("photos/", "photos\\")),
        ("a.csv", sheet().replace('",', '",  ').replace("png,", "png, ")),
        ("a.json", json.dumps(OBJECTS, indent=2)),
        ("a.jsonl", json.dumps(OBJECTS)),
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(json.dumps(row, indent=1) for row in OBJECTS)),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows(name, text, photos):
    (photos.parent / name).write_bytes(text.encode())
    assert said(photos.parent / name) == ROWS
    assert read_examples(Settings(examples=str(photos.parent / name))) == tuple(q for q, _ in ROWS)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", sheet().encode("cp1252"), "line 3: not UTF-8"),
        ("a.txt", sheet("\t").encode("utf-16"), "line 1: not UTF-8"),
        ("a.csv", sheet().replace('"', "").encode(), "line 2: 4 cells under a header of 3"),
        ("a.csv", sheet().replace("Who", '"Who').encode(), "line 4: unexpected end"),
        ("a.csv", sheet().replace("None", "").encode(), "line 4: `answer` is missing"),
        ("a.csv", sheet(lines=LINES[1:]).encode(), "no header"),
        ("a.csv", sheet().replace("answer", "question").encode(), "two columns are named"),
        ("a.csv", sheet().replace("photos/", "").encode(), "line 2: .*no such file .--image-root"),
        ("a.csv", sheet().replace("photos/", "https://example.com/").encode(), "fetches none"),
        ("a.json", json.dumps([OBJECTS[0], 3]).encode(), "row 2: not a JSON object"),
        ("a.jsonl", (json.dumps(OBJECTS[0]) + '\n{"image": ').encode(), "line 2: not a JSON"),
        ("a.xlsx", b"PK", "Save its sheet as CSV"),
        ("a.parquet", b"PK", "cannot be read as Parquet"),
        ("a.csv", b"image,question,answer\n", "has no rows"),
    ],
)
def test_an_ambiguous_file_gets_its_line_and_the_cause(name, data, message, photos):
    (photos.parent / name).write_bytes(data)
    with pytest.raises(UserError, match=message):
        said(photos.parent / name)


def test_parquet_may_hold_the_images_and_only_those_in_the_limit_are_unpacked(photos, tmp_path):
    images = [{"bytes": path.read_bytes(), "path": None} for path in sorted(photos.iterdir())[:4]]
    rows = [row | {"image": image} for row, image in zip(OBJECTS, images, strict=True)]
    write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    assert said(tmp_path / "a.parquet", limit=2) == ROWS[:2]
    assert len(list((tmp_path / "out/unpacked").glob("*.png"))) == 2
    last = read_rows(tmp_path / "a.parquet", tmp_path / "out", None, None)[-1]
    assert last.view.path.read_bytes() == images[-1]["bytes"]
    assert json.loads(json.dumps(last.row))["image"] == str(last.view.path)


def test_other_columns_pass_through_whatever_their_names(photos, tmp_path):
    others = {"X": 3, "Y": 4, "source": "COCO", "prompt": "Ask me"}
    (tmp_path / "a.json").write_text(json.dumps([row | others for row in OBJECTS]))
    assert said(tmp_path / "a.json") == ROWS


def test_lists_in_cells_and_a_root_for_paths(photos, tmp_path):
    lines = [["image", "question", "answer", "choices"], ["000.png", "Which?", "B", "['x', 'NA']"]]
    (tmp_path / "a.csv").write_text(sheet(lines=lines))
    [pair] = read_pairs(tmp_path / "a.csv", tmp_path, root=str(photos))
    assert (pair.answer, pair.choices) == ("NA", ("x", "NA"))


CELL = st.text(st.characters(codec="utf-8", exclude_characters="\0'"), max_size=8).map("x{}".format)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_was_written_is_read_back(tmp_path, rows, delimiter):
    expected = [{"question": question, "answer": answer} for question, answer in rows]
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("question", "answer"), *rows])
    lines = (json.dumps(row, ensure_ascii=False) for row in expected)
    (tmp_path / "a.jsonl").write_text("\n".join(lines), encoding="utf-8")
    for name in ("a.csv", "a.jsonl"):
        assert [row for _, row in read_table(tmp_path / name, ["question"])] == expected


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], derandomize=True)
@given(st.lists(CELL, min_size=1, max_size=5), st.sampled_from([None, 1]), st.integers(1, 40))
def test_json_is_the_same_wherever_a_chunk_ends(tmp_path, monkeypatch, cells, indent, chunk):
    monkeypatch.setattr("askance.inputs.tables._CHUNK", chunk)
    rows = [{"question": cell, "figures": [1.5, None, {}]} for cell in cells]
    (tmp_path / "a.json").write_text("\r\n".join(json.dumps(row, indent=indent) for row in rows))
    height = json.dumps(rows[0], indent=indent).count("\n") + 1
    expected = [(f"line {1 + n * height}", row) for n, row in enumerate(rows)]
    assert list(read_table(tmp_path / "a.json", ())) == expected


def test_json_lines_are_read_as_a_stream(tmp_path):
    (tmp_path / "a.jsonl").write_text((json.dumps({"question": "x" * 5000}) + "\n") * 6000)
    tracemalloc.start()
    count = sum(1 for _ in read_table(tmp_path / "a.jsonl", ()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 6000 and peak < 8_000_000

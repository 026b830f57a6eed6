"""Replies as models word them, model-labelled, in `wordings.txt`.

A line that starts with `?` has a question, its answer and any choices. The replies on the `+` lines
below it earn full credit, and those on the `-` lines earn none.
"""

from pathlib import Path

import pytest

from askance.scoring.score import score

ROWS = f"\n{Path(__file__).with_name('wordings.txt').read_text('utf-8')}".split("\n? ")[1:]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.partition(" | ")[0])
def test_only_right_replies_earn_credit(row):
    first, *lines = row.splitlines()
    question, answer, *choices = first.split(" | ")
    due = {
        reply.replace(r"\n", "\n"): line[0] == "+"
        for line in lines
        for reply in line[2:].split(" | ")
    }
    assert {reply: score(reply, question, answer, choices) or 0 for reply in due} == due

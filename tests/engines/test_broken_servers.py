"""Servers that are out of order or silent, and those with habits of their own."""

import json
import math
import socket
import sqlite3
from contextlib import closing
from itertools import count

import pytest
from aiohttp import web
from mock_server import decode, failure
from scripted import world

import askance
from askance.engines.base import Refused
from askance.engines.server import connection
from askance.engines.server.endpoint import CONTROL
from askance.engines.server.engine import read_choice

CHEAP = {"recipe": "paper", "per_image": 1, "rewrite": False, "filter": False}
EMPTY = {"message": {"content": ""}, "logprobs": None}


def scores(own, rival):
    listed = [{"token": "Yes", "logprob": rival}, {"token": "No", "logprob": rival}]
    return {"logprobs": {"content": [{"token": "Yes", "logprob": own, "top_logprobs": listed}]}}


FAULTS = {
    "empty": EMPTY,
    "null": {"message": {"content": None}},
    "blank and cut off": {"message": {"content": "\n"}, "finish_reason": "length"},
    "NaN": scores(math.nan, math.nan),
    "NaN rivals": scores(-0.1, math.nan),
    "null scores": scores(None, None),
    "infinite": scores(math.inf, math.inf),
    "no chance": scores(-math.inf, -math.inf),
    "vLLM's floor": scores(-9999.0, -9999.0),
}


def text_of(body):
    return body["messages"][0]["content"][-1]["text"]


def is_photo(body):
    *images, _ = body["messages"][0]["content"]
    return bool(images) and decode(images[0]["image_url"]["url"]).width <= 128


def photos_asked(server):
    asked = sum(map(is_photo, server.requests))
    server.requests.clear()
    return asked


@pytest.fixture
def qa(pictures):
    things = [next(iter(world(f"picture {n}").items())) for n in range(6)]
    lines = (
        {"image": f"{n:03}.png", "question": f"What color is the {name}?", "answer": thing.colour}
        for n, (name, thing) in enumerate(things)
    )
    (pictures / "qa.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return pictures / "qa.jsonl"


@pytest.mark.parametrize("fault", FAULTS)
def test_no_image_is_finished_while_the_server_is_out_of_order(fault, serve, pictures, tmp_path):
    server, options = serve(), {"per_image": 1}
    askance.ask(pictures, tmp_path / "run", server=server.url, limit=4, **options)
    server.trouble = lambda body: FAULTS[fault] if is_photo(body) else None
    summary = askance.ask(pictures, tmp_path / "run", server=server.url, **options)
    assert summary.images_asked == 0 and len(summary.skipped) == 2
    assert all("the server sends" in skipped.reason for skipped in summary.skipped)
    server.trouble = lambda body: None
    summary = askance.ask(pictures, tmp_path / "run", server=server.url, **options)
    assert (summary.images_asked, summary.skipped) == (2, [])


@pytest.mark.parametrize("probe", [True, False])
@pytest.mark.parametrize(("fault", "cause"), [("empty", "empty replies"), ("NaN", "not numbers")])
def test_a_server_that_is_out_of_order_from_the_start_is_named(
    fault, cause, probe, serve, pictures, tmp_path
):
    server = serve(trouble=lambda body: FAULTS[fault])
    with pytest.raises(askance.UserError, match=cause):
        askance.ask(pictures, tmp_path / "run", server=server.url, probe=probe)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("fault", ["empty", "NaN"])
@pytest.mark.parametrize("command", [askance.check, askance.eval_answers])
def test_rows_are_asked_again_once_the_server_works(command, fault, serve, qa, tmp_path):
    server = serve(trouble=lambda body: FAULTS[fault] if is_photo(body) else None)
    with pytest.raises(askance.UserError, match="the server sends"):
        command(qa, tmp_path / "out", server=server.url)
    server.trouble = lambda body: None
    healed = command(qa, tmp_path / "out", server=server.url)
    assert healed == command(qa, tmp_path / "fresh", server=server.url)


def test_a_passing_empty_reply_is_replaced(serve, qa, tmp_path):
    numbers = count()
    server = serve(trouble=lambda body: EMPTY if is_photo(body) and not next(numbers) else None)
    [result] = askance.eval_answers(qa, tmp_path / "out", server=server.url)
    assert result.overall.accuracy.mean == 1


def test_a_working_models_empty_reply_is_wrong_and_is_not_asked_again(serve, qa, tmp_path, rows):
    question = rows(qa)[0]["question"]
    silent = sum(row["question"] == question for row in rows(qa))
    server = serve(trouble=lambda body: EMPTY if question in text_of(body) else None)
    for asks in (True, False):
        [result] = askance.eval_answers(qa, tmp_path / "out", server=server.url)
        assert result.overall.unparsed == silent and bool(photos_asked(server)) == asks
    assert rows(tmp_path / "out/answers.jsonl")[0]["reply"] == ""


def test_a_model_that_ends_at_once_after_an_opening_keeps_its_images(serve, pictures, tmp_path):
    server = serve(trouble=lambda b: EMPTY if "Objects" in str(b["messages"][1:]) else None)
    summary = askance.ask(pictures, tmp_path / "run", server=server.url, per_image=1)
    assert (summary.images_asked, summary.skipped) == (6, [])
    assert CONTROL in map(text_of, server.requests)


def test_an_empty_reply_that_was_stored_on_trust_is_asked_again(serve, qa, tmp_path):
    server = serve()
    askance.eval_answers(qa, tmp_path / "out", server=server.url)
    with closing(sqlite3.connect(tmp_path / "out/run.sqlite")) as store, store:
        first = "SELECT min(key) FROM notes WHERE key LIKE 'reply %'"
        store.execute(f"UPDATE notes SET value = ? WHERE key = ({first})", ['""'])
    photos_asked(server)
    [result] = askance.eval_answers(qa, tmp_path / "out", server=server.url)
    assert (result.overall.accuracy.mean, photos_asked(server)) == (1, 1)


def test_nan_is_no_probability_but_zero_is_one():
    with pytest.raises(Refused, match="not numbers"):
        read_choice({"Yes": math.nan, "No": -1.0}, ("yes", "no"))
    assert read_choice({"Yes": -0.1, "No": -math.inf}, ("yes", "no")).best == "yes"


def test_a_server_that_thinks_unless_its_own_switch_is_set_works(serve, qa, tmp_path):
    thought = {"message": {"content": "", "reasoning": "Let me see"}, "finish_reason": "length"}
    server = serve(trouble=lambda body: None if body.get("reasoning_effort") == "none" else thought)
    [result] = askance.eval_answers(qa, tmp_path / "out", server=server.url, probe=False)
    assert result.overall.accuracy.mean == 1


@pytest.mark.parametrize(
    "words",
    [
        "Unrecognized request argument supplied: reasoning_effort",
        "invalid reasoning value: 'none'",
        'think value "none" is not supported for this model',
        "Budget 0 is invalid. This model only works in thinking mode.",
    ],
)
def test_a_server_that_has_no_such_switch_is_not_sent_it(words, serve, qa, tmp_path):
    server = serve(trouble=lambda b: failure(400, words) if "reasoning_effort" in b else None)
    [result] = askance.eval_answers(qa, tmp_path / "out", server=server.url)
    assert result.overall.accuracy.mean == 1


@pytest.mark.parametrize(
    ("start", "rest", "cause"),
    [
        ("The user wants one word. Let me", " look. Red, green or blue.", "thinks before"),
        ("Is it red, green or blue? Let me", " look.</think>Red", "thinks before"),
        ("", "", "thinks unseen"),
        ("I am sorry, but there is no", " image here.", "does not see"),
    ],
)
def test_reasoning_without_tags_is_told_from_blindness(start, rest, cause, serve, qa, tmp_path):
    def wordy(body):
        room = body["max_tokens"] > 100
        ended = "stop" if room else "length"
        return {"message": {"content": start + rest * room}, "finish_reason": ended}

    server = serve(trouble=wordy, logprobs=False)
    with pytest.raises(askance.UserError, match=cause):
        askance.eval_answers(qa, tmp_path / "out", server=server.url)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (403, "You are not allowed to request logprobs from this model"),
        (400, "Logprobs is not enabled for this model"),
    ],
)
def test_a_model_that_forbids_log_probabilities_is_used_without(
    status, words, serve, pictures, tmp_path
):
    server = serve(trouble=lambda body: failure(status, words) if "logprobs" in body else None)
    assert askance.ask(pictures, tmp_path / "paper", server=server.url, **CHEAP).rounds[0].kept
    with pytest.raises(askance.UserError, match="no log-probabilities"):
        askance.ask(pictures, tmp_path / "run", server=server.url)


def test_a_403_is_given_in_the_servers_words_without_the_key(
    serve, pictures, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-abcdef123456wxyz")
    server = serve(trouble=lambda body: failure(403, "Your region is closed to sk-ab***wxyz"))
    with pytest.raises(askance.UserError, match=r"403: Your region is closed to \[key\]\."):
        askance.ask(pictures, tmp_path / "run", server=server.url)


def test_a_server_that_lists_five_tokens_can_check(serve, qa, tmp_path):
    words = "Invalid value for 'top_logprobs': must be less than or equal to 5."
    server = serve(trouble=lambda b: failure(400, words) if b.get("top_logprobs", 0) > 5 else None)
    assert all(row["kept"] for row in askance.check(qa, tmp_path / "out", server=server.url))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 1.5)
    monkeypatch.setattr(connection, "REMINDER", 0.2)


def test_waiting_for_a_server_that_never_replies_is_said_again_and_again(
    impatient, pictures, tmp_path, capsys
):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(askance.UserError):
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        askance.ask(pictures, tmp_path / "run", server=url)
    assert 3 <= capsys.readouterr().err.count(f"Waiting for {url} (it has not replied)") <= 15


@pytest.mark.parametrize("trouble", ["it has not replied", "Gone"])
def test_waiting_for_a_server_that_stops_in_mid_run_is_said_again_and_again(
    trouble, impatient, serve, qa, tmp_path, capsys
):
    def stop(body):
        if is_photo(body):
            server.latency = 60
            return web.Response(status=503, text=trouble) if trouble == "Gone" else None

    server = serve(trouble=stop)
    with pytest.raises(askance.ServerDown):
        askance.eval_answers(qa, tmp_path / "out", server=server.url)
    assert 3 <= capsys.readouterr().err.count(f"Waiting for {server.url} ({trouble})") <= 15

import asyncio
import json
import math
import socket
import time
from email.utils import formatdate
from itertools import count

import pytest
from aiohttp import web
from capable import POLITE, Large
from hypothesis import given
from hypothesis import strategies as st
from mock_server import decode, failure, view_of
from PIL import Image
from scripted import truth, world

import askance
from askance.cli import main
from askance.engines.server import connection
from askance.engines.server.endpoint import as_text
from askance.engines.server.engine import read_choice
from askance.engines.server.pictures import Album
from askance.engines.server.slots import Slots
from askance.errors import ServerDown

CHEAP = {"recipe": "paper", "per_image": 1, "rewrite": False, "filter": False}


def text_of(body):
    return body["messages"][0]["content"][-1]["text"]


def picture_of(body):
    *images, _ = body["messages"][0]["content"]
    image = decode(images[0]["image_url"]["url"]) if images else None
    return view_of(image).digest if image and image.width <= 128 else None


def written(out):
    return {path.name: path.read_bytes() for path in out.glob("round-1/*.jsonl")}


@pytest.fixture
def qa(pictures):
    things = [next(iter(world(f"picture {n}").items())) for n in range(6)]
    lines = (
        {"image": f"{n:03}.png", "question": f"What color is the {name}?", "answer": thing.colour}
        for n, (name, thing) in enumerate(things)
    )
    (pictures / "qa.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return pictures / "qa.jsonl"


def test_a_served_model_that_draws_boxes_is_asked_about_colours(serve, pictures, tmp_path, rows):
    summary = askance.ask(pictures, tmp_path / "run", server=serve(engine=Large()).url)
    assert summary.self_test.thresholds.instrument == "drawn"
    assert {"order", "extreme", "attribute"} <= set(summary.rounds[0].kinds)
    for row in rows(tmp_path / "run/round-1/questions.jsonl"):
        things = world(f"picture {int(row['image'][-7:-4])}")
        assert row["answer"] == truth(row["question"].removeprefix(POLITE), things)


def test_the_grounded_recipe_runs_on_a_server(serve, pictures, tmp_path, rows, monkeypatch):
    encoded, encode = [], Album.encode
    monkeypatch.setattr(Album, "encode", lambda *a: encoded.append(a[1].key) or encode(*a))
    server = serve(latency=0.002)
    summary = askance.ask(pictures, tmp_path / "run", server=server.url, concurrency=5)
    [round] = summary.rounds
    assert summary.model.name == "served" and {"order", "extreme"} <= set(round.kinds)
    for row in rows(tmp_path / "run/round-1/questions.jsonl"):
        things = world(f"picture {int(row['image'][-7:-4])}")
        assert row["answer"] == truth(row["question"], things)
    assert server.busiest == 5
    assert server.early == 0, "a view's other requests wait until the server has cached it"
    assert 6 * 6 <= len(encoded) == len(set(encoded))
    assert set(round.tokens) == {"look", "propose", "rewrite", "check"}
    assert all(used.read * 3 == used.written * 100 for used in round.tokens.values())
    assert round.tokens["look"].read > round.tokens["check"].read > 0
    stated = {"temperature", "top_p", "top_k", "repetition_penalty", "seed"}
    assert all(stated <= set(body) for body in server.requests)


def test_check_and_eval_answers_run_on_a_server(serve, qa, tmp_path):
    server = serve()
    assert all(row["kept"] for row in askance.check(qa, tmp_path / "a", server=server.url))
    [scores] = askance.eval_answers(qa, tmp_path / "b", server=server.url, model="served")
    assert scores.overall.accuracy.mean == 1
    assert askance.preview(qa.parent, server=server.url, limit=1).rows


def test_a_server_with_no_abilities_runs_the_paper_recipe_but_no_grounded_check(
    serve, pictures, tmp_path
):
    server = serve(logprobs=False, continues=False, schemas=False)
    summary = askance.ask(pictures, tmp_path / "paper", server=server.url, recipe="paper")
    assert summary.rounds[0].kept > 6
    assert not any(len(body["messages"]) > 1 for body in server.requests if picture_of(body))
    server.requests.clear()
    with pytest.raises(askance.UserError, match="no log-probabilities"):
        askance.ask(pictures, tmp_path / "run", server=server.url)
    assert not any(map(picture_of, server.requests)) and not (tmp_path / "run").exists()
    with pytest.raises(askance.UserError, match="no log-probabilities"):
        askance.ask(pictures, tmp_path / "run", server=server.url, probe=False)


def test_an_ignored_opening_is_found_and_asked_for_in_words(serve, pictures, tmp_path, capsys):
    server = serve(continues=False)
    askance.ask(pictures, tmp_path / "run", server=server.url, limit=1)
    assert "without forced openings" in capsys.readouterr().err
    assert any("Start your reply with: Objects" in text_of(body) for body in server.requests)


def test_a_server_that_ignores_the_image_is_refused(serve, pictures, tmp_path):
    with pytest.raises(askance.UserError, match="does not see the images"):
        askance.ask(pictures, tmp_path / "run", server=serve(sees=False).url, **CHEAP)


def test_fields_that_a_hosted_api_refuses_are_left_out(serve, pictures, tmp_path):
    def strict(body):
        if "max_tokens" in body:
            return failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        for name in {"top_k", "min_p", "seed", "temperature", "top_logprobs"} & set(body):
            wrapped = [{"error": {"message": f'Unknown name "{name}": cannot find field.'}}]
            return web.json_response(wrapped, status=400)

    server = serve(trouble=strict)
    assert askance.ask(pictures, tmp_path / "run", server=server.url, **CHEAP).rounds[0].kept
    assert not any(strict(body) is not None for body in server.requests if picture_of(body))


@pytest.mark.parametrize(
    ("content", "ended", "outcome"),
    [
        ('{"topic": "a", "subtopic": "b", "question": "What is th', "length", "reply cut off"),
        ('{"topic": "a",' + " " * 200, "length", "reply cut off"),
        ("I would rather not.", "stop", "invalid JSON"),
        ("<think>So FORM", "stop", "invalid JSON"),
        ("Sure:\n```json\nFORM\n```", "stop", None),
        ('{"draft": 1}</think>FORM', "stop", None),
    ],
)
def test_replies_as_servers_really_send_them(
    content, ended, outcome, serve, pictures, tmp_path, rows
):
    form = json.dumps({"topic": "a", "subtopic": "b", "question": "How many dogs are there?"})

    def reply(body):
        if picture_of(body) and "response_format" in body:
            return {"message": {"content": content.replace("FORM", form)}, "finish_reason": ended}
        return {"message": {"content": "0"}} if picture_of(body) else None

    server, out = serve(trouble=reply), tmp_path / "run/round-1"
    askance.ask(pictures, out.parent, server=server.url, limit=1, **CHEAP)
    kept, rejected = rows(out / "questions.jsonl"), rows(out / "rejected.jsonl")
    if outcome:
        assert not kept and {row["reason"] for row in rejected} == {outcome}
        assert rejected[0]["reply"] == content.replace("FORM", form).strip()
        assert sum(map(bool, map(picture_of, server.requests))) == 2 * len(rejected)
    else:
        assert [(r["question"], r["answer"]) for r in kept] == [("How many dogs are there?", "0")]


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_text_in_a_reasoning_field_is_an_error_that_names_it(field, serve, qa, tmp_path):
    server = serve(
        trouble=lambda body: picture_of(body) and {"message": {"content": None, field: "red"}}
    )
    with pytest.raises(askance.UserError, match=f"wrote into `{field}`"):
        askance.eval_answers(qa, tmp_path / "out", server=server.url)


@pytest.mark.parametrize("trouble", ["429", "503", "500", "502", "abort", "restart"])
def test_a_busy_or_restarted_server_is_waited_for_and_nothing_is_lost(
    trouble, serve, pictures, tmp_path
):
    calm, numbers = serve(), count()
    askance.ask(pictures, tmp_path / "calm", server=calm.url, recipe="paper")

    def upset(body):
        number = next(numbers)
        if trouble == "restart":
            return server.restart() if number == 40 else None
        if trouble == "abort":
            return {"finish_reason": "abort"} if number in (40, 41) else None
        if number in (0, 1, 40, 41, 60):
            return failure(int(trouble), "Not now", {"Retry-After": "0.05"})

    server = serve(trouble=upset)
    summary = askance.ask(pictures, tmp_path / "run", server=server.url, recipe="paper")
    assert not summary.skipped and written(tmp_path / "run") == written(tmp_path / "calm")


def test_every_request_waits_out_a_retry_after(serve, qa, tmp_path):
    times = []

    def limited(body):
        if picture_of(body):
            times.append(time.monotonic())
            return failure(429, "Slow down", {"Retry-After": "0.4"}) if len(times) == 1 else None

    server = serve(trouble=limited, latency=0.1)
    askance.eval_answers(qa, tmp_path / "out", server=server.url, concurrency=2)
    assert len(times) == 7 and times[2] - times[0] >= 0.4


def test_retry_after_may_be_a_date():
    assert 8 < connection._retry_after({"retry-after": formatdate(time.time() + 10)}) <= 10
    assert connection._retry_after({"retry-after": "soon"}) == 0


def test_a_server_that_stays_away_stops_the_run_which_then_resumes(
    serve, pictures, tmp_path, monkeypatch
):
    monkeypatch.setattr(connection, "PATIENCE", 0.1)
    server = serve(
        trouble=lambda b: failure(503, "Loading") if picture_of(b) == "picture 3" else None
    )
    with pytest.raises(ServerDown, match="Finished work is safe"):
        askance.ask(pictures, tmp_path / "run", server=server.url, **CHEAP)
    server.trouble = lambda body: None
    assert askance.ask(pictures, tmp_path / "run", server=server.url, **CHEAP).images_asked == 1


@pytest.mark.parametrize("recipe", ["grounded", "paper"])
def test_one_image_that_the_server_refuses_is_named_and_tried_again_later(
    recipe, serve, pictures, tmp_path
):
    server = serve(
        trouble=lambda b: failure(400, "Unsafe") if picture_of(b) == "picture 2" else None
    )
    options = {"server": server.url, "recipe": recipe, "per_image": 1}
    summary = askance.ask(pictures, tmp_path / "run", **options)
    [skipped] = summary.skipped
    assert skipped.path.endswith("002.png") and "Unsafe" in skipped.reason
    assert summary.images_used == summary.images_asked == 5
    server.trouble = lambda body: None
    summary = askance.ask(pictures, tmp_path / "run", **options)
    assert (summary.images_used, summary.images_asked, summary.skipped) == (6, 1, [])


@pytest.mark.parametrize("status", [500, 504])
def test_an_image_that_always_breaks_a_living_server_is_given_up(status, serve, pictures, tmp_path):
    server = serve(
        trouble=lambda b: failure(status, "Oh") if picture_of(b) == "picture 2" else None
    )
    [skipped] = askance.ask(pictures, tmp_path / "run", server=server.url, **CHEAP).skipped
    assert str(status) in skipped.reason


def test_failures_in_a_row_stop_the_run_but_old_ones_do_not(serve, pictures, tmp_path, monkeypatch):
    monkeypatch.setattr("askance.runs.failures.MOST_IN_A_ROW", 3)
    server = serve()
    askance.ask(pictures, tmp_path / "run", server=server.url, limit=2, **CHEAP)
    server.trouble = lambda body: failure(400, "Unsafe") if picture_of(body) else None
    with pytest.raises(askance.UserError, match="3 images in a row failed"):
        askance.ask(pictures, tmp_path / "run", server=server.url, **CHEAP)
    assert len(askance.ask(pictures, tmp_path / "run", server=server.url, **CHEAP).skipped) == 4


def test_a_schema_that_is_refused_later_goes_into_the_prompt(serve, pictures, tmp_path):
    def picky(body):
        if picture_of(body) and "response_format" in body:
            server.schemas = False
            return failure(400, "Invalid schema for response_format: pattern is not permitted.")

    server = serve(trouble=picky)
    [round] = askance.ask(pictures, tmp_path / "run", server=server.url, **CHEAP).rounds
    assert (round.kept, round.rejected) == (6, {})


def test_a_refused_row_is_never_scored_or_kept(serve, qa, tmp_path):
    server = serve(
        trouble=lambda b: failure(400, "Unsafe") if picture_of(b) == "picture 2" else None
    )
    with pytest.raises(askance.UserError, match=r"002\.png.*Unsafe"):
        askance.eval_answers(qa, tmp_path / "scores", server=server.url)
    checked = askance.check(qa, tmp_path / "checked", server=server.url)
    assert [row["kept"] for row in checked] == [n != 2 for n in range(6)]


def test_mistakes_stop_at_once_and_the_key_is_never_shown_or_stored(
    serve, pictures, tmp_path, monkeypatch, capsys
):
    def said(*flags):
        status = main(
            ["ask", str(pictures), "--out", str(tmp_path / "run"), "--limit", "1", *flags]
        )
        return status, capsys.readouterr().err

    server = serve(key="sk-right")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong")
    status, message = said("--server", server.url)
    assert status == 2 and "401" in message and "OPENAI_API_KEY" in message and "sk-" not in message
    monkeypatch.setenv("OPENAI_API_KEY", "sk-right\n")
    for flags, cause in (((), "It lists: served"), (("--no-probe",), "`other` does not exist")):
        status, message = said("--server", server.url, "--model", "other", *flags)
        assert status == 2 and cause in message
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        status, message = said("--server", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
    assert status == 2 and "No server answers" in message
    status, message = said("--server", server.url.replace("//", "//me:sk-right@"))
    assert status == 2 and "sk-" not in message and not (tmp_path / "run").exists()

    status, message = said("--server", server.url.removesuffix("/v1"))
    assert status == 0 and "sk-" not in message
    assert not any(b"sk-right" in p.read_bytes() for p in tmp_path.rglob("run/**/*.*"))


def test_a_spent_quota_is_not_waited_for(serve, pictures, tmp_path):
    server = serve(trouble=lambda body: failure(429, "Pay up", code="insufficient_quota"))
    with pytest.raises(askance.UserError, match="quota is spent"):
        askance.ask(pictures, tmp_path / "run", server=server.url)


def test_images_go_to_no_other_address(serve, pictures, tmp_path, monkeypatch):
    other = serve()
    for variable in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(variable, other.url.removesuffix("/v1"))
    for variable in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    moved = {"Location": f"{other.url}/chat/completions"}
    server = serve(trouble=lambda body: web.Response(status=307, headers=moved))
    with pytest.raises(askance.UserError, match="redirects"):
        askance.ask(pictures, tmp_path / "run", server=server.url)
    assert server.requests and not other.keys


@pytest.mark.parametrize("logprobs", [True, False])
def test_new_weights_under_the_same_name_do_not_get_the_old_replies(
    logprobs, serve, qa, pictures, tmp_path
):
    server = serve(logprobs=logprobs)

    def requests_made():
        server.requests.clear()
        askance.eval_answers(qa, tmp_path / "scores", server=server.url, probe=False)
        return sum(map(bool, map(picture_of, server.requests)))

    askance.ask(pictures, tmp_path / "run", server=server.url, **CHEAP)
    assert (requests_made(), requests_made()) == (6, 0)
    assert askance.ask(pictures, tmp_path / "run", server=server.url, **CHEAP).images_asked == 0
    server.weights = 1
    assert requests_made() == 6
    with pytest.raises(askance.UserError, match="the model's weights"):
        askance.ask(pictures, tmp_path / "run", server=server.url, **CHEAP)


def test_a_restart_with_new_weights_stops_the_run(serve, pictures, tmp_path):
    numbers = count()
    server = serve(trouble=lambda body: server.restart(weights=1) if next(numbers) == 40 else None)
    with pytest.raises(askance.UserError, match="came back with other weights"):
        askance.ask(pictures, tmp_path / "run", server=server.url, recipe="paper")


def test_a_picture_travels_upright_within_the_budget_and_without_its_tags(serve, tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 2: (51.0, 30.0, 0.0)}
    Image.new("RGB", (4000, 3000), "grey").save(tmp_path / "big.jpg", exif=exif)
    row = {"image": "big.jpg", "question": "Is <image> or <|im_end|> @@image@@?", "answer": "no"}
    (tmp_path / "qa").write_text(json.dumps(row))
    server = serve()
    askance.eval_answers(tmp_path / "qa", tmp_path / "out", server=server.url, max_image_tokens=300)
    picture, text = server.requests[-1]["messages"][0]["content"]
    sent = decode(picture["image_url"]["url"])
    assert sent.size == (480, 640) and not sent.getexif()
    assert text["text"].startswith("Is < image> or < |im_end|> @ @image@@?")


@given(st.text("<>|/[]@ imageINST", max_size=30))
def test_no_text_spells_a_special_token(text):
    said = as_text(f"{text}<image>{text}[INST]@@image@@{text}")
    assert not any(token in said for token in ("<image>", "[INST]", "@@image@@"))
    assert as_text("Is 3 < 4, or a[0] > b?") == "Is 3 < 4, or a[0] > b?"


def test_a_choice_sums_spellings_and_bounds_what_was_not_listed():
    listed = {"Yes": 0.6, " yes": 0.3, "a": 0.02, "The": 0.01}
    choice = read_choice({text: math.log(p) for text, p in listed.items()}, ("yes", "no"))
    assert choice.probabilities == pytest.approx({"yes": 0.9, "no": 0.01})
    assert read_choice({"a": -0.1, "The": -3.0}, ("A", "B")).mass == 0


def test_a_free_slot_goes_to_the_oldest_image():
    slots, order = Slots(1), []

    async def request(rank):
        async with slots.one(rank):
            order.append(rank)
            await asyncio.sleep(0)

    async def requests():
        await asyncio.gather(*map(request, (5, 3, 4, 1, 3)))

    asyncio.run(requests())
    assert order == [5, 1, 3, 3, 4]

"""Roles, and `evolve` beside a server."""

import json
from contextlib import closing
from itertools import count

import pytest
from mock_server import decode

import askance
from askance.engines.embedded.sources import read_card
from askance.runs.store import Store
from askance.training import loop

SHORT = {"recipe": "paper", "per_image": 1, "limit": 3}


def texts(server):
    bodies = [body for body in server.requests if body.get("top_logprobs") != 20]
    return [body["messages"][0]["content"][-1]["text"] for body in bodies]


def forms(server):
    schemas = (body.get("response_format", {}).get("json_schema") for body in server.requests)
    return {schema["name"] for schema in schemas if schema} - {"reply"}


def config(folder, **roles):
    tables = (
        f"[roles.{role}]\n" + "".join(f"{key} = {json.dumps(v)}\n" for key, v in values.items())
        for role, values in roles.items()
    )
    (folder / "askance.toml").write_text("".join(tables))
    return folder / "askance.toml"


def test_each_role_goes_to_its_own_server_with_its_own_key(serve, pictures, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "main key")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: pass")
    monkeypatch.setenv("CHECKERS", "checker's key")
    main, rewriter, answerer, checker = (serve(name=name) for name in "mrac")
    file = config(
        tmp_path,
        rewriter={"server": rewriter.url},
        answerer={"server": answerer.url, "model": "a"},
        checker={"server": checker.url, "api_key_env": "CHECKERS"},
    )
    [round] = askance.ask(pictures, tmp_path / "run", server=main.url, config=file, **SHORT).rounds
    by = round.proposed_by, round.rewritten_by, round.answered_by, round.checked_by
    assert round.kept and [weights.name for weights in by] == list("mrac")
    assert [forms(server) for server in (main, rewriter, answerer, checker)] == [
        {"Proposal"},
        {"Facts", "Rewrite"},
        set(),
        {"Review", "Demands"},
    ]
    assert any("nearer" in text for text in texts(answerer))
    assert (main.keys, rewriter.keys, checker.keys) == (
        {"main key", "pass"},
        {"none"},
        {"checker's key"},
    )
    with pytest.raises(askance.UserError, match="the models' parts"):
        askance.ask(pictures, tmp_path / "run", server=main.url, **SHORT)


def test_a_server_without_probabilities_proposes_and_answers_for_a_checker_with_them(
    serve, pictures, tmp_path, rows
):
    main, checker = serve(logprobs=False), serve()
    file = config(tmp_path, checker={"server": checker.url})
    [round] = askance.ask(pictures, tmp_path / "run", server=main.url, config=file).rounds
    assert round.rejected["the answerer disagrees"] > round.kept > 0
    assert "right" not in {row["answer"] for row in rows(tmp_path / "run/round-1/questions.jsonl")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[roles.checker]\nserver = 'http://127.0.0.1'\nmodle = 'a'", "Did you mean 'model'"),
        ("[roles.critic]\nmodel = 'a'", "'judge' or 'teacher'"),
        ("[roles.checker]", "needs a model or a server"),
        ("server = 'localhost:8000'", "must look like http://"),
        ("api_key_env = 'sk-secret'", r"^(?!.*secret).*not the key"),
        ("weights = 'a'", "--weights needs --server"),
    ],
)
def test_a_mistake_in_the_config_file_is_named(text, cause, pictures, tmp_path):
    (tmp_path / "file").write_text(text)
    with pytest.raises(askance.UserError, match=cause):
        askance.ask(pictures, tmp_path / "run", config=tmp_path / "file")


def test_evolve_without_the_weights_is_refused_before_any_request(serve, pictures, tmp_path):
    server = serve()
    with pytest.raises(askance.UserError, match="--weights"):
        askance.evolve(pictures, tmp_path / "run", server=server.url, model="served")
    assert not server.keys and not (tmp_path / "run").exists()


@pytest.fixture
def evolve(pictures, tmp_path, small, script):
    options = SHORT | {"weights": small["model"], "max_image_tokens": 400}
    return lambda server, **more: askance.evolve(
        pictures, tmp_path / "run", server=server.url, **options | more
    )


def proposers(server):
    return [b["model"] for b in server.requests if "Proposal" in str(b.get("response_format"))]


def test_each_rounds_adapter_is_loaded_into_the_server_and_again_after_a_restart(
    serve, evolve, script, tmp_path, small
):
    numbers = count()

    def restart(body):
        if body["model"] != "served" and "response_format" in body and not next(numbers):
            server.restart()

    server = serve(trouble=restart)
    first, second = evolve(server).rounds
    [(adapter, path)] = server.loaded.items()
    assert path == str(tmp_path / "run/round-1/model") and server.events == ["load", "load"]
    assert set(proposers(server)) == {"served", adapter}
    # Only the report's three raw questions an image come from this process.
    assert len(script.tuned.prompts) == 3 * 6
    assert second.kept and second.proposed_by == first.trained.model != second.checked_by
    assert {b["model"] for b in server.requests if "Review" in str(b)} == {"served"}
    assert read_card(tmp_path / "run/round-1/model")["trained_from"]["name"] == str(small["model"])


@pytest.mark.parametrize(("adapters", "why"), [("do nothing", "replies stay"), (None, "404")])
def test_an_adapter_that_does_not_work_in_the_server_proposes_from_here(
    adapters, why, serve, evolve, script, capsys
):
    server = serve(adapters=adapters)
    assert evolve(server, filter=False).rounds[1].proposed and why in capsys.readouterr().err
    assert set(proposers(server)) == {"served"} and script.tuned.prompts


def test_weights_that_change_during_training_are_noticed(serve, evolve, monkeypatch):
    server, fit = serve(), loop.fit
    monkeypatch.setattr(loop, "fit", lambda *a: setattr(server, "weights", 1) or fit(*a))
    with pytest.raises(askance.UserError, match="other weights"):
        evolve(server)


def test_server_and_trainer_take_turns(serve, evolve, monkeypatch):
    server, fit = serve(), loop.fit
    monkeypatch.setattr(loop, "fit", lambda *a: server.events.append("train") or fit(*a))
    evolve(server, take_turns=True)
    turn = ["sleep", "train", "wake_up"]
    assert server.events == ["wake_up", *turn, "load", *turn]
    with pytest.raises(askance.UserError, match="--enable-sleep-mode"):
        evolve(serve(adapters=None), take_turns=True)


def test_sglang_gets_the_adapter_by_its_own_route_and_name(serve, evolve, script):
    numbers = count()

    def forget(body):
        if body["model"] != "served" and "response_format" in body and not next(numbers):
            server.loaded.clear()

    server = serve(sglang=True, trouble=forget)
    assert evolve(server).rounds[1].kept and server.events == ["load", "load"]
    [adapter] = server.loaded
    assert set(proposers(server)) == {"served", f"served:{adapter}"}
    server.requests.clear()
    evolve(server, limit=4)  # The server holds that adapter already, or is given a new one.
    assert any(model.startswith("served:") for model in proposers(server))


def test_evolve_goes_on_from_ask_at_the_budget_that_it_had(
    serve, pictures, tmp_path, small, script
):
    def size_matters(body):
        *images, _ = body["messages"][0]["content"]
        if images and body.get("max_tokens") == 8:
            return {"message": {"content": str(decode(images[0]["image_url"]["url"]).width)}}

    server, out = serve(trouble=size_matters), tmp_path / "run"
    options = SHORT | {"server": server.url, "limit": 1}
    askance.ask(pictures, out, **options)
    with closing(Store(out)) as store:
        assert store.note("work")["the model's max_image_tokens"] == 1024
    options |= {"weights": small["model"], "rounds": 1}
    with pytest.raises(askance.UserError, match="max_image_tokens was 1024 and is now 20"):
        askance.evolve(pictures, out, max_image_tokens=20, **options)
    server.requests.clear()
    for _ in range(2):
        summary = askance.evolve(pictures, out, **options)
        assert summary.images_asked == 0 and not proposers(server)
    assert summary.settings["max_image_tokens"] == read_card(out / "model")["max_image_tokens"]
    assert summary.settings["max_image_tokens"] == 1024

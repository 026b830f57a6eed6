"""llama.cpp's own server with SmolVLM-256M, on loopback. `make llama` fetches both."""

import json
import runpy
import socket
import subprocess
import time
from pathlib import Path

import pytest

import askance
from askance.engines.base import Prompt, Sampling
from askance.engines.concurrency import run_one
from askance.engines.server.abilities import Abilities
from askance.engines.server.connection import Connection
from askance.engines.server.served import Served
from askance.facts.probes import DIGITS, YES_NO
from askance.images.views import View

ROOT = Path(__file__).parents[1]
LLAMA = ROOT / ".llama"
pytestmark = [
    pytest.mark.real,
    pytest.mark.skipif(not (LLAMA / "ready").exists(), reason="needs `make llama`"),
]


@pytest.fixture(scope="module")
def url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        "env/bin/llama-server",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--alias",
        "smol",
    ]
    command += [
        "--model",
        "model.gguf",
        "--mmproj",
        "mmproj.gguf",
        "--parallel",
        "1",
        "--no-warmup",
    ]
    with subprocess.Popen(command, cwd=LLAMA) as server:
        try:
            while server.poll() is None:  # Only until it listens: askance waits out the loading.
                with socket.socket() as knock:
                    if not knock.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def cat(tmp_path_factory):
    demo = runpy.run_path(str(ROOT / "examples/demo_photos.py"))
    return demo["save"](tmp_path_factory.mktemp("photos")) / "chelsea.jpg"


def test_its_abilities_are_found_and_both_verbs_work(url, cat):
    served = Served(Connection(url, None, 4), None, True, 256)
    assert (served.name, served.abilities) == ("smol", Abilities(True, True, True))
    engine, views = served.engine(), (View(cat, "cat"),)

    def choose(text, labels):
        return run_one(lambda: engine.choose(Prompt(text, views), labels))

    assert choose("Is there a cat in the image? Answer yes or no.", YES_NO).log_odds("yes") > 2
    assert choose("Is there a bus in the image? Answer yes or no.", YES_NO).log_odds("no") > 2
    cats = choose("Answer with a number. How many cats are there?", DIGITS)
    assert cats.best == "1" and cats.mass > 0.3
    opened = Prompt("What animal is this?", views, "The animal is a")
    reply = run_one(lambda: engine.generate(opened, Sampling(8, stop=(".",), scored=True)))
    assert reply.text.startswith("The animal is a cat") and -5 < reply.log_probability < 0


def test_ask_and_eval_answers_run_on_it(url, cat, tmp_path, rows):
    options = {"server": url, "model": "smol", "probe": False, "max_image_tokens": 256}
    paper = {"recipe": "paper", "rewrite": False, "filter": False, "per_image": 2}
    [round] = askance.ask(cat, tmp_path / "run", **options, **paper).rounds
    assert round.kept and "invalid JSON" not in round.rejected and round.tokens["propose"].read > 64
    assert askance.ask(cat, tmp_path / "run", **options, **paper).images_asked == 0
    row = {"image": str(cat), "question": "What animal is this <image>?", "answer": "cat"}
    (tmp_path / "qa").write_text(json.dumps(row))
    [scores] = askance.eval_answers(tmp_path / "qa", tmp_path / "scores", **options)
    assert scores.overall.accuracy.mean == 1

"""A real Ray cluster of two nodes on loopback."""

import json
import os
import sys
import time
from collections import Counter
from pathlib import Path
from threading import Thread

import pytest
from doomed import Doomed

import askance
from askance.runs import roles
from askance.workers.cluster import import_ray
from askance.workers.queue import CRASHED

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
        patch.setenv("RAY_AUTH_MODE", "disabled")
        patch.setattr("askance.workers.cluster.SILENCE", 6)
        import_ray("local")
        from ray.cluster_utils import Cluster

        cluster = Cluster(True, head_node_args={"num_cpus": 1, "include_dashboard": False})
        cluster.add_node(num_cpus=1)
        assert cluster.address.startswith("127.0.0.1:")
        yield cluster
        cluster.shutdown()


@pytest.fixture
def doomed(monkeypatch, tmp_path):
    """The model of every command, here and on the workers."""
    host = Doomed(tmp_path / "log")
    monkeypatch.setattr(roles, "_local", lambda name, tokens: host)
    return host


def written(out):
    return {path.name: path.read_bytes() for path in out.glob("round-1/*.jsonl")}


def test_a_run_goes_from_one_process_to_ray_and_back_with_the_same_rows(
    cluster, doomed, photos, tmp_path
):
    asked = [
        askance.ask(photos, tmp_path / "mixed", recipe="paper", **options).images_asked
        for options in ({"limit": 3}, {"limit": 17, "ray": cluster.address}, {})
    ]
    assert asked == [3, 14, 3] and set(Counter(doomed.looks()).values()) == {1}
    for limit in (3, 17, 20):
        askance.ask(photos, tmp_path / "alone", recipe="paper", limit=limit)
    assert written(tmp_path / "mixed") == written(tmp_path / "alone")


def test_evaluation_runs_on_the_cluster(cluster, doomed, photos, tmp_path, rows):
    lines = [
        {"image": f"photos/{n:03}.png", "question": "Which?", "answer": "left"} for n in range(9)
    ]
    (tmp_path / "qa").write_text("\n".join(map(json.dumps, lines)))
    [scores] = askance.eval_answers(tmp_path / "qa", tmp_path / "out", ray=cluster.address)
    assert (scores.overall.rows, scores.overall.accuracy.mean) == (9, 1)
    assert doomed.processes() and os.getpid() not in doomed.processes()
    with pytest.raises(askance.UserError, match="2 cores: too few for 3"):
        askance.eval_answers(tmp_path / "qa", tmp_path / "more", ray=cluster.address, workers=3)


def test_a_killed_node_and_an_image_that_crashes_its_worker_lose_nothing(
    cluster, doomed, photos, tmp_path, rows
):
    askance.ask(photos, tmp_path / "calm", held_out=0.0)
    poison = Path(rows(tmp_path / "calm/round-1/questions.jsonl")[-1]["image"])
    doomed.log.unlink()
    doomed.poison, doomed.gate = poison.name, tmp_path / "gate"

    def kill_a_node():
        while len(doomed.processes(holding=True)) < 2:
            time.sleep(0.1)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        doomed.gate.touch()

    Thread(target=kill_a_node, daemon=True).start()
    summary = askance.ask(photos, tmp_path / "run", held_out=0.0, ray=cluster.address)
    assert doomed.gate.exists()
    assert [(entry.path, entry.reason) for entry in summary.skipped] == [(str(poison), CRASHED)]
    assert summary.images_asked == 19
    for name in ("questions", "rejected"):
        calm, run = (rows(tmp_path / f"{out}/round-1/{name}.jsonl") for out in ("calm", "run"))
        assert run == [row for row in calm if row["image"] != str(poison)]

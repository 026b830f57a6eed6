import http.client
import json
import re
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect
from scipy.stats import spearmanr

import askance
from askance.inputs.reviews import Opinion, Reviews
from askance.inputs.tables import RUBRIC
from askance.reviewing.rows import read_items

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)>"


@pytest.fixture
def run(photos, tmp_path, script, small):
    askance.ask(photos, tmp_path / "run", limit=4, per_image=3, **small)
    return tmp_path / "run"


@pytest.fixture
def served():
    started = []

    def start(run):
        command = [sys.executable, "-m", "askance", "review", str(run)]
        started.append(process := subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return process, re.search(r"http://\S+", process.stderr.readline())[0]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def say(run, item, rater="a", **said):
    shown = {"id": item.id, "question": item.question, "answer": item.answer}
    Reviews(run).add(Opinion(rater=rater, **shown, **said))


def test_keys_rate_correct_and_drop_and_a_kill_loses_none(run, served, page, rows, tmp_path):
    file, first = run / "round-1/questions.jsonl", read_items(run)[0]
    image = first.image.rename(first.image.with_name("<script>alert(3)<.png"))
    text = file.read_text().replace(str(first.image), str(image))
    file.write_text(text.replace(f'"question": "{first.question}"', f'"question": "{HOSTILE}"'))
    items, (process, url) = read_items(run), served(run)
    page.goto(url)
    expect(page.locator("[name=rater]")).to_be_focused()
    page.keyboard.type("Ann\n")
    expect(page.locator("#question")).to_have_text(HOSTILE)
    expect(page.locator("#image")).not_to_have_js_property("naturalWidth", 0)
    page.keyboard.type("1234a" + "55d" + "cx\n")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("[name=new_answer]")).to_have_value("x")
    page.keyboard.type("ca dark one")
    expect(page.locator("[name=new_answer]")).to_have_value("a dark one")
    expect(page.locator("#saved")).to_have_text("Saved")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    process.kill()
    page.keyboard.type("!")
    expect(page.locator("#problem")).to_contain_text("Not saved")

    said = [Reviews(run).by_row[item.id]["Ann"] for item in items[:3]]
    assert [getattr(said[0], line) for line in RUBRIC] == [1, 2, 3, 4]
    assert [opinion.verdict for opinion in said] == ["accept", "drop", "correct"]
    askance.export(run, tmp_path / "export", format="ms-swift", drills=False)
    answers = [row["messages"][1]["content"] for row in rows(tmp_path / "export/train.jsonl")]
    assert len(answers) == len(items) - 1 and "a dark one" in answers

    process, url = served(run)
    for rater, place in (("Ann", 4), ("Bo", 1)):
        tab = page.context.browser.new_page()
        tab.goto(f"{url}&rater={rater}")
        expect(tab.locator("#place")).to_have_text(f"{rater} · {place} of {len(items)}")
        assert tab.locator("[aria-pressed=true]").count() == 0
        tab.close()
    process.send_signal(signal.SIGINT)
    assert "Found right: 33%" in process.stderr.read() and process.wait() == 0


def test_it_listens_on_loopback_and_refuses_other_origins_and_paths(run, served):
    process, url = served(run)
    address = urlsplit(url)

    def ask(path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request(method, path, body, headers)
        with connection.getresponse() as response:
            return response.status, response.read()

    listening = psutil.Process(process.pid).net_connections()
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
    key = f"?{address.query}&rater=a"
    assert set(json.loads(ask(f"/rows/0{key}")[1])) == {"question", "answer"}
    assert ask("/rows/0")[0] == ask("/images/0?key=guess")[0] == 403
    assert ask(f"/rows/0{key}", Host="example.com")[0] == 403
    assert ask(f"/rows/0{key}", "PUT", "{}", Origin="http://example.com")[0] == 403
    for path in (
        "/images/../run.sqlite",
        "/images/%2e%2e%2fsummary.json",
        "/run.sqlite",
        "/images/999",
    ):
        assert ask(path + key)[0] == 404
    for body in ('{"search": 6}', "[]", "{"):
        assert ask(f"/rows/0{key}", "PUT", body)[0] == 400
    assert not (run / "review.jsonl").exists()


def test_the_raters_mean_is_correlated_with_the_judge(run, tmp_path):
    items, levels = read_items(run), [(0, 1, 1), (2, 2, 0), (5, 3, 4), (4, 5, 5)]
    for item, (a, b, _) in zip(items, levels, strict=False):
        say(run, item, search=5 - a)
        say(run, item, search=a, context=1, verdict="accept")
        say(run, item, "b", search=b, verdict="accept" if b > 1 else "drop")
    lines = [f"{item.id},{j},{j}" for item, (*_, j) in zip(items, levels, strict=False)]
    (tmp_path / "judge.csv").write_text("\n".join(["id,search,context", *lines]))
    found = askance.review(run, serve=False, ratings=tmp_path / "judge.csv")
    expected = spearmanr([a + b for a, b, _ in levels], [j for *_, j in levels])[0]
    assert found.judge["search"].spearman == pytest.approx(expected, abs=1e-3)
    assert found.judge["context"].spearman is None and found.raters == {"a": 4, "b": 4}
    assert found.right.mean == 7 / 8


@pytest.mark.parametrize(
    "damage",
    [lambda line: line[:-9], lambda line: "\0" * len(line), lambda line: line.replace("rdi", "")],
    ids=["cut short", "zeroed", "a misspelled key"],
)
@pytest.mark.parametrize("last", [False, True])
def test_a_damaged_drop_stops_the_command_and_never_brings_the_row_back(
    damage, last, run, tmp_path
):
    for item in read_items(run)[:2]:
        say(run, item, verdict="drop")
    lines = (run / "review.jsonl").read_text().splitlines()
    lines[last] = damage(lines[last])
    (run / "review.jsonl").write_text("\n".join(lines))
    with pytest.raises(askance.UserError, match=f"review.jsonl, line {last + 1} is damaged"):
        askance.export(run, tmp_path / "export", format="csv")


def test_corrections_reach_train_and_evolve_and_outlive_a_torn_line(
    run, photos, tmp_path, script, small, taught
):
    dropped, fixed, *_ = read_items(run)
    say(run, dropped, verdict="drop")
    say(run, dropped, "b", verdict="accept")
    say(run, fixed, verdict="correct", new_question="What is it now?", new_answer="mended")
    *before, last = (run / "review.jsonl").read_text().splitlines()
    (run / "review.jsonl").write_text("\n".join([*before, last[:-20], last, ""]))
    askance.train(run / "round-1/questions.jsonl", tmp_path / "model", **small)
    askance.evolve(photos, run, rounds=1, limit=4, per_image=3, **small)
    pairs = [
        {(e.prompt.views[0].path, e.prompt.text.split("\n")[0]): e.target for e in some}
        for some in taught
    ]
    assert [some[fixed.image, "What is it now?"] for some in pairs] == ["mended"] * 2
    assert all((dropped.image, dropped.question) not in some for some in pairs)

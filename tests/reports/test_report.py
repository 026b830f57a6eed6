import pytest
from playwright.sync_api import expect
from scripted import Scripted

import askance
from askance.engines.base import Reply
from askance.reports import pages

HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(2)>"


class Hostile(Scripted):
    async def generate(self, prompt, sampling):
        if "caption" in prompt.text or ("?" in sampling.stop and sampling.seed % 3 == 0):
            return Reply(f"What color is {HOSTILE}\x1b[2J", "stop")
        if prompt.opening.startswith("Objects") and prompt.views[0].path.name == "001.png":
            return Reply(prompt.opening, "end")  # So that some proposals are rejected.
        return await super().generate(prompt, sampling)


def fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.fixture
def hostile(photos, script):
    script.base = Hostile()
    (photos / "000.png").rename(photos / '"><script>alert(3)<\x1b[2J.png')
    return photos


def test_the_report_gives_its_verdict_and_finds_any_row_offline(
    hostile, tmp_path, small, rows, monkeypatch, capsys, page
):
    monkeypatch.setattr(pages, "IMAGES_A_PART", 6)
    summary = askance.evolve(hostile, tmp_path / "run", per_image=2, **small)
    assert "\x1b" not in capsys.readouterr().err
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((tmp_path / "run/report.html").as_uri())
    points = 100 * summary.rounds[-1].trained.against_base["agreement"].difference.mean
    expect(page.locator("h1")).to_contain_text(f"{points:+.1f} points")
    expect(page.locator(".beside").first.locator("h3")).to_have_text(["M0", "M1", "M2"])
    assert page.locator("svg").count() >= 3 and page.locator("#rows article").count() == 6
    assert not any(url.endswith(".js") for url in fetched)

    page.click("#more")
    expect(page.locator("#rows article")).to_have_count(20)
    assert page.locator("#rows li").count() == sum(round.proposed for round in summary.rounds)
    assert HOSTILE in page.locator("#rows").text_content()
    page.select_option("[name=outcome]", "kept")
    page.select_option("[name=round]", "2")
    kept = [row["question"] for row in rows(tmp_path / "run/round-2/questions.jsonl")]
    expect(page.locator("#rows .question")).to_have_text(kept)
    page.select_option("[name=round]", "")
    page.fill("[name=search]", "<SCRIPT>alert(3)")
    expect(page.locator("#rows figcaption")).to_contain_text(['"><script>'])
    expect(page.locator("#rows article")).to_have_count(1)
    page.fill("[name=search]", "no such words")
    expect(page.locator("#status")).to_have_text("0 images shown")
    assert fits_a_phone(page) and all(url.startswith("file:") for url in fetched)


def test_the_page_of_raw_questions_filters_by_outcome(
    hostile, tmp_path, small, one_hot, rows, page
):
    askance.eval_questions(hostile, tmp_path / "out", **small)
    page.goto((tmp_path / "out/report.html").as_uri())
    assert HOSTILE in page.locator("#rows").text_content() and fits_a_phone(page)
    page.select_option("[name=outcome]", "passes")
    passing = sum(row["passes"] for row in rows(tmp_path / "out/questions.jsonl"))
    expect(page.locator("#rows li")).to_have_count(passing)

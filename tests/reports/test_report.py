import re

from scripted import Scripted

import askance
from askance.engines.base import Reply
from askance.reports import pages


def test_the_report_shows_every_row_as_text_and_needs_no_network(
    photos, tmp_path, script, small, rows, monkeypatch, capsys
):
    class Hostile(Scripted):
        async def generate(self, prompt, sampling):
            reply = await super().generate(prompt, sampling)
            return Reply("<script>alert(1)</script>", "end") if "caption" in prompt.text else reply

        def answer(self, text, seen):
            return "<script>alert(2)</script>\x1b[2J"

    script.base = Hostile()
    monkeypatch.setattr(pages, "IMAGES_A_PAGE", 12)
    (photos / "000.png").rename(photos / '"><script>\x1b[2J.png')
    askance.ask(photos, tmp_path / "run", **small)
    files = [tmp_path / "run/report.html", tmp_path / "run/report/page-2.html"]
    html = "".join(file.read_text() for file in files)
    assert "<script" not in html and "&lt;script&gt;alert(2)" in html
    assert "\x1b" not in capsys.readouterr().err
    for file in files:
        links = re.findall(r'(?:src|href)="([^"]*)"', file.read_text())
        assert links and all((file.parent / link).is_file() for link in links)
    for name in ("questions", "test", "rejected"):
        for row in rows(tmp_path / f"run/round-1/{name}.jsonl"):
            assert row["question"] in html and row.get("reason", "").replace("'", "&#39;") in html

"""A command's last words are its own."""

import json
import subprocess
import sys

SCRIPT = """import askance, sys
qa, folder, base = sys.argv[1:]
askance.eval_answers(qa, f"{folder}/scores", model=askance.train(qa, f"{folder}/new", model=base))
"""


def run(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_no_library_speaks_after_a_command_or_a_script(views, small, tmp_path):
    qa, tuned = tmp_path / "qa.jsonl", tmp_path / "tuned"
    qa.write_text(json.dumps({"image": str(views[0].path), "question": "what", "answer": "top"}))
    trained = run("-m", "askance", "train", qa, "--out", tuned, "--model", small["model"])
    assert trained.returncode == 0 and "askance eval" in trained.stderr.splitlines()[-1]
    for ended in (
        run("-m", "askance", "eval", "answers", qa, "--out", tmp_path / "out", "--model", tuned),
        run("-c", SCRIPT, qa, tmp_path, small["model"]),
    ):
        assert ended.returncode == 0 and ended.stderr.splitlines()[-1].startswith("Every reply")


def test_the_quick_exit_keeps_the_status_the_output_and_the_exit_handlers():
    code = "import atexit; atexit.register(print, 'tidied'); import askance.__main__"
    ended = run("-c", code, "ask", "nowhere")
    assert (ended.returncode, ended.stdout) == (2, "tidied\n")

"""What becomes of hard, sound questions, one to a line: hard_questions.py FILE

A scripted engine that behaves like a large model proposes each on an image of its own. It knows an
answer, and its premises are first all true and then all false. No real model is measured.
"""

import asyncio
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from PIL import Image

from askance.engines.hosts import Roles
from askance.english.form import asks_whether, flaw
from askance.images.views import View
from askance.prompts import Prompts
from askance.recipes.grounded.selftest import self_test
from askance.recipes.pipeline import ask_about
from askance.recipes.records import Context, Task
from askance.settings import Settings

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from capable import Large


def main() -> None:
    questions = list(filter(None, Path(sys.argv[1]).read_text("utf-8").splitlines()))
    print(f"Well formed: {sum(not flaw(question) for question in questions)} of {len(questions)}")
    with tempfile.TemporaryDirectory() as folder:
        Image.new("RGB", (16, 16)).save(path := Path(folder, "blank.png"))
        views = [View(path, f"picture {number}") for number in range(6)]
        context = Context(Roles.solo(Large()), Settings(tries=1), Prompts())
        context = replace(context, thresholds=self_test(views, context).thresholds)
        for mistaken in (False, True):
            kept = 0
            for question in questions:
                count = question.startswith("How many")
                answer = "yes" if asks_whether(question) else "2" if count else "the blue one"
                models = Roles.solo(Large(lore={question: answer}, mistaken=mistaken))
                asking = ask_about(Task(views[0], 1, 1), replace(context, models=models))
                [row] = asyncio.run(asking).candidates
                kept += (stands := row.question == question and not row.reason)
                if stands == mistaken:
                    print(f"    {row.reason or 'kept as ' + row.question}: {question}")
            print(f"Kept with {'false' if mistaken else 'true'} premises: {kept}")


if __name__ == "__main__":
    main()

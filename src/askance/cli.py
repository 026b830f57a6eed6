"""The command line: each command is the function of the same name in `askance.api`."""

import atexit
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, Unpack

from cyclopts import App, CycloptsError, Parameter

from askance import api
from askance.errors import ServerDown, StorageError, UserError
from askance.options import AskOptions, Images

app = App(
    name="askance",
    help="Hard, checked visual questions and a better model, from a folder of unlabeled images.",
    default_parameter=Parameter(negative_iterable=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)


@app.command(sort_key=0)
def ask(
    images: Images, out: Path | None = None, *, preview: bool = False, **options: Unpack[AskOptions]
) -> None:
    """Write one round of checked questions about a folder of images, without training.

    Args:
        images: Folders, files, globs, a list or table of paths, Parquet, or hf:OWNER/NAME.
        out: The run folder. The same command on the same folder resumes.
        preview: Only try a few images, and estimate the time for the whole folder.
    """
    if preview:
        api.preview(images, **options)
    elif out is None:
        raise UserError("Name a folder for the results with --out, or try a few with --preview.")
    else:
        api.ask(images, out, **options)


app.command(api.evolve, sort_key=1)
app.command(api.check, sort_key=2)
app.command(api.train, sort_key=3)
evaluate = App(name="eval", help="Measure models' answers or questions.", sort_key=4)
evaluate.command(api.eval_answers, name="answers")
evaluate.command(api.eval_questions, name="questions")
app.command(evaluate)
app.command(api.study, sort_key=5)
app.command(api.review, sort_key=6)
app.command(api.export, sort_key=7)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        app(arguments, exit_on_error=False)
    except CycloptsError:
        return 2
    except (UserError, StorageError, ServerDown) as error:
        _complain(str(error))
        return 2 if isinstance(error, UserError) else 1
    except KeyboardInterrupt:
        _complain("Interrupted. Finished work is safe; the same command resumes.")
        return 1
    return 0


def program() -> NoReturn:
    """`main` as a whole process, which ends without taking the interpreter apart.

    That takes over a second once torch is imported. Freezing the collector is as quick, but then
    Triton's bindings report every object that it spared as a leak.
    """
    status = main()
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(status)


def _complain(message: str) -> None:
    from askance.reports.console import Terminal

    Terminal().say(f"askance: {message}", "red")

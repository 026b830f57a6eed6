"""Messages and progress bars, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

LOG_EVERY = 30
"""Seconds between lines where there is no terminal to redraw a bar on."""

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: str) -> str:
    """File names and model text may hold escape codes, which must not reach the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


class Terminal:
    """The reporter of the public functions."""

    def say(self, message: str, style: str | None = None) -> None:
        console.print(printable(message), style=style)

    @contextmanager
    def progress(
        self, label: str, total: int, unit: str, done: int = 0
    ) -> Iterator[Callable[[], None]]:
        columns = (
            TextColumn("{task.fields[label]}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.description}"),
        )
        began = logged = time.monotonic()
        count = 0
        with Progress(
            *columns, console=console, disable=not console.is_terminal or done == total
        ) as bar:
            task = bar.add_task(unit, total=total, completed=done, label=printable(label))

            def advance() -> None:
                nonlocal count, logged
                count, now = count + 1, time.monotonic()
                rate = count / max(now - began, 1e-6)
                left = timedelta(seconds=round((total - done - count) / rate))
                status = f"{unit}, {60 * rate:,.1f} a minute, {left} left"
                bar.update(task, advance=1, description=status)
                if not console.is_terminal and (now - logged > LOG_EVERY or done + count == total):
                    self.say(f"{label}: {done + count}/{total} {status}")
                    logged = now

            yield advance

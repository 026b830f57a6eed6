"""A scripted model that other processes can load, watch and die of."""

import asyncio
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from scripted import Scripted


@dataclass(eq=False)
class Doomed:
    """A model that logs each image's first request, in whatever process it runs.

    Past the self-test it holds every image until `gate` exists, and dies of the `poison` one.
    """

    log: Path
    poison: str | None = None
    gate: Path | None = None
    name = identity = "doomed"
    max_image_tokens = 64
    parents = ()
    source = SimpleNamespace(max_image_tokens=64, base=None)

    def engine(self):
        host, seen = self, set()

        class Watched(Scripted):
            async def _receive(self, prompt):
                held = bool(host.gate) and threading.current_thread().name[:7] != "asyncio"
                for name in {view.path.name for view in prompt.views}:
                    if (name, held) not in seen:
                        seen.add((name, held))
                        with host.log.open("a") as file:
                            file.write(f"{os.getpid()} {name} {held:d}\n")
                    while held and not host.gate.exists():
                        await asyncio.sleep(0.05)
                    if name == host.poison:
                        os._exit(1)

        return Watched(width=3)

    def unload(self):
        pass

    def _lines(self):
        return (
            [line.split() for line in self.log.read_text().splitlines()]
            if self.log.exists()
            else []
        )

    def looks(self):
        return [name for _, name, _ in self._lines()]

    def processes(self, holding=False):
        return {int(pid) for pid, _, held in self._lines() if int(held) >= holding}

"""A model on this machine and those trained from it, each loaded only when there is work for it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from askance.engines.base import Engine
from askance.engines.embedded import hardware
from askance.engines.embedded.engine import EmbeddedEngine
from askance.engines.embedded.model import Model, load_processor
from askance.engines.embedded.precision import is_fp8
from askance.engines.embedded.sources import found_here, locate
from askance.engines.embedded.vision import benchmark_tokens, pixels_in, set_pixel_budget
from askance.progress import say


class Local:
    def __init__(self, name: str | Path | None, max_image_tokens: int | None) -> None:
        self.source = locate(name or hardware.default_model())
        self.name, self.identity = self.source.name, self.source.identity
        is_fp8(self.source.base or self.source)  # Refuses other quantized weights before any work.
        self.set_budget(max_image_tokens or self.source.max_image_tokens)

    def set_budget(self, tokens: int | None) -> None:
        """Before the model is loaded. None is the default for its kind."""
        processor = load_processor(self.source)
        self.benchmark_tokens = benchmark_tokens(processor)
        self.max_image_tokens = set_pixel_budget(processor, tokens)
        self.pixels = pixels_in(processor, self.max_image_tokens)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in self.__dict__.items() if key != "_base"}

    def unload(self) -> None:
        self.__dict__.pop("_base", None)
        hardware.release_memory()

    @cached_property
    def _base(self) -> Model:
        model = Model.load(found_here(self.source), self.max_image_tokens)
        where = f"{model.network.device.type} in {str(model.network.dtype).removeprefix('torch.')}"
        say(f"Model: {self.source.name}, on {where}, {self.max_image_tokens} tokens an image.")
        if model.network.device.type == "mps":
            say("Apple's GPU is untested: compare a few results with your own eyes.", "yellow")
        return model

    def model(self, tuned: Path | None = None) -> Model:
        """M0, or the model in a folder that was trained from it."""
        return self._base.tuned(locate(tuned, self.source)) if tuned else self._base

    def engine(self, tuned: Path | None = None) -> Engine:
        """A new engine. Its attention cache is freed when the engine is dropped."""
        hardware.release_memory()
        return EmbeddedEngine(self.model(tuned))

    def tuned(self, folder: Path) -> "Tuned":
        identity = locate(folder, self.source).identity
        return Tuned(self, folder.resolve(), str(folder), identity, self.max_image_tokens)


@dataclass(eq=False)
class Tuned:
    """Shares the weights and the vision cache of the model that it was trained from."""

    base: Local
    folder: Path
    name: str
    identity: str
    max_image_tokens: int

    def engine(self) -> Engine:
        return self.base.engine(self.folder)

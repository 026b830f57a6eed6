"""A model on this machine and those trained from it, each loaded only when there is work for it."""

from functools import cached_property
from pathlib import Path

from askance.engines.base import Engine
from askance.engines.embedded import hardware
from askance.engines.embedded.engine import EmbeddedEngine
from askance.engines.embedded.model import Model, load_processor
from askance.engines.embedded.sources import locate
from askance.engines.embedded.vision import set_pixel_budget
from askance.reports.progress import say


class Local:
    def __init__(self, name: str | Path | None, max_image_tokens: int | None) -> None:
        self.source = locate(name or hardware.default_model())
        asked = max_image_tokens or self.source.max_image_tokens
        self.max_image_tokens = set_pixel_budget(load_processor(self.source), asked)

    @cached_property
    def _base(self) -> Model:
        model = Model.load(self.source, self.max_image_tokens)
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

"""A model that computes in float32, also in the processes that it is sent to."""

from functools import cached_property

import torch

from askance.engines.embedded.local import Local
from askance.engines.embedded.model import Model


class Exact(Local):
    @cached_property
    def _base(self):
        return Model.load(self.source, self.max_image_tokens, dtype=torch.float32)

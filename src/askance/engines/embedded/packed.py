"""The fast path: continuous batching of many images' requests over one tree of prefixes."""

import time
from collections import deque
from collections.abc import Sequence
from itertools import accumulate

import torch

from askance.engines.embedded import hardware
from askance.engines.embedded.attention import Watch
from askance.engines.embedded.decoding import Glance, Job, advance
from askance.engines.embedded.model import Model
from askance.engines.embedded.tree import Branch, PrefixTree, Stretch, length
from askance.errors import UserError

CACHE_SHARE = 0.3
"""Of free memory. A round has two engines, and passes and training need room too."""


class PackedRunner:
    def __init__(self, model: Model, cache_tokens: int | None = None) -> None:
        self._model = model
        network, config = model.network, model.network.get_decoder().config
        heads = config.num_key_value_heads
        width = (
            getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        )
        token_bytes = config.num_hidden_layers * 2 * heads * width * network.dtype.itemsize
        free = hardware.free_memory(network.device)
        affordable = int(free * CACHE_SHARE) // token_bytes
        on_gpu = network.device.type == "cuda"
        each_image = 1024 + 4 * model.max_image_tokens
        self.width = max(8, min(128, affordable // each_image)) if on_gpu else 8
        # A token's activations, and for one in eight a row of logits in three float32 forms.
        each_token = 16 * config.hidden_size * network.dtype.itemsize + 2 * model.chat.vocabulary
        self._pass_tokens = max(256, min(16384, free // 4 // each_token)) if on_gpu else 768
        self._tree = PrefixTree(cache_tokens or min(affordable, self.width * each_image))
        shape = (config.num_hidden_layers, 2, self._tree.capacity, heads, width)
        self._store = torch.empty(shape, dtype=network.dtype, device=network.device)
        self._running: list[tuple[Job, Branch, Stretch]] = []
        self.tokens_computed = 0

    @torch.no_grad()
    def step(self, waiting: deque[Job]) -> list[Job]:
        """Admit what fits, run one forward pass, and return the jobs that it finished."""
        batch = self._running + self._admit(waiting)
        jobs, _, stretches = zip(*batch, strict=True)
        began, tokens = time.perf_counter(), sum(stretch.size for stretch in stretches)
        gained = self._forward(jobs, stretches)
        self.tokens_computed += tokens
        self._running, each_token = [], (time.perf_counter() - began) / tokens
        for (job, branch, stretch), added in zip(batch, gained, strict=True):
            job.seconds += each_token * stretch.size
            if job.result is None:
                self._running.append((job, branch, branch.extend(added)))
            else:
                self._tree.close(branch)
        return [job for job in jobs if job.result is not None]

    def _forward(self, jobs: Sequence[Job], stretches: Sequence[Stretch]) -> list[list[int]]:
        """A stretch sees only those before it, so a pass that is too large can be cut in two."""
        try:
            last = [end - 1 for end in accumulate(stretch.size for stretch in stretches)]
            head = self._model.network.get_output_embeddings()
            watches = {
                job: self._watch(job, row, stretch)
                for job, row, stretch in zip(jobs, last, stretches, strict=True)
                if isinstance(job, Glance)
            }
            hidden = self._model.hidden_states(stretches, self._store, list(watches.values()))
            gained = advance(jobs, head(hidden[last]))
            for glance, watch in watches.items():
                glance.result = watch.maps
            return gained
        except torch.OutOfMemoryError:
            if len(jobs) == 1:
                raise
        self._pass_tokens = min(self._pass_tokens, max(1, last[-1] // 2))
        parts = slice(len(jobs) // 2), slice(len(jobs) // 2, None)
        return [added for part in parts for added in self._forward(jobs[part], stretches[part])]

    def _watch(self, glance: Glance, row: int, stretch: Stretch) -> Watch:
        assert self._model.vision is not None
        pieces = self._model.pieces(glance.text, glance.prompt.views)
        start, image = next((at, p) for at, p in enumerate(pieces) if not isinstance(p, int))
        return Watch(row, stretch.sees, start + self._model.vision.grid(image), glance.heads)

    def _admit(self, waiting: deque[Job]) -> list[tuple[Job, Branch, Stretch]]:
        admitted: list[tuple[Job, Branch, Stretch]] = []
        room = self._pass_tokens
        while waiting and room > 0:
            job, began = waiting[0], time.perf_counter()
            upcoming = (view for later in waiting for view in later.prompt.views)
            pieces = self._model.pieces(job.text, job.prompt.views, upcoming)
            job.read = length(pieces)
            job.seconds += time.perf_counter() - began  # The first to need a view pays for it.
            if (needed := job.read + job.room) > self._tree.capacity:
                raise UserError(
                    f"A request needs {needed:,} tokens and the attention cache holds "
                    f"{self._tree.capacity:,}. Shorten the text, lower --max-image-tokens, or "
                    "free some memory."
                )
            opened = self._tree.open(pieces, job.room)
            if opened is None:
                break
            admitted.append((waiting.popleft(), *opened))
            room -= opened[1].size
        return admitted

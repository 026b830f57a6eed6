"""One piece of training: what it is known by, and running it in one process or several."""

import multiprocessing
import os
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from askance import disk
from askance.errors import StorageError, UserError
from askance.progress import Reporter, current, reporting
from askance.seeds import fingerprint
from askance.settings import Training
from askance.training.examples import Example
from askance.written import RECORD

if TYPE_CHECKING:
    from askance.engines.embedded.local import Local


@dataclass(frozen=True)
class Job:
    base: "Local"
    start: Path | None
    """A model trained from `base` to go on from, if not `base` itself."""
    examples: Sequence[Example]
    training: Training

    @cached_property
    def card(self) -> dict[str, Any]:
        """The lineage of the model to be trained."""
        start = self.base.tuned(self.start) if self.start else self.base
        taught = fingerprint(
            [([v.key for v in e.prompt.views], e.prompt.text, e.target) for e in self.examples]
        )
        return {
            "trained_from": {"name": start.name, "identity": start.identity},
            "examples": len(self.examples),
            "training": self.training.model_dump(),
            "work": fingerprint(start.identity, taught, self.training.model_dump()),
        }

    @property
    def work(self) -> str:
        """Equal work means equal weights, however many processes do it."""
        return str(self.card["work"])

    def run(self, out: Path, processes: int = 1) -> None:
        from askance.training.loop import fit

        if processes == 1:
            fit(self.base.model(self.start), self.examples, self.training, out, self.card)
        else:
            self._spawn(out, processes)

    def _spawn(self, out: Path, processes: int) -> None:
        from torch.multiprocessing.spawn import ProcessRaisedException, spawn

        self.base.unload()
        errors = multiprocessing.get_context("spawn").SimpleQueue()
        try:
            # They meet in a file, since a port for that would be open to the whole network.
            with tempfile.TemporaryDirectory() as folder:
                meeting = Path(folder, "meeting").as_uri()
                shared = processes, meeting, self, out, (out / RECORD).exists(), errors, current()
                spawn(_one_of, shared, processes)
        except ProcessRaisedException:
            if not errors.empty():
                raise errors.get() from None
            raise


def check_processes(processes: int, training: Training) -> None:
    if processes == 1:
        return
    import torch

    if 0 < (gpus := torch.cuda.device_count()) < processes:
        raise UserError(f"--processes is {processes}, and this machine has {gpus} GPUs.")
    if processes > training.batch_size:
        raise UserError(
            f"{processes} processes cannot share batches of {training.batch_size}. Raise "
            "batch_size in the config file, or lower --processes."
        )


def _one_of(
    rank: int,
    ranks: int,
    meeting: str,
    job: Job,
    out: Path,
    recorded: bool,
    errors: Any,
    reporter: Reporter | None,
) -> None:
    import accelerate
    import torch

    group = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": ranks, "LOCAL_WORLD_SIZE": ranks}
    group |= {"OMP_NUM_THREADS": max(1, torch.get_num_threads() // ranks)}
    os.environ.update({key: str(value) for key, value in group.items()}, MASTER_ADDR="127.0.0.1")
    if on_cpu := not torch.cuda.is_available():
        os.environ["ACCELERATE_USE_CPU"] = "true"
        torch.set_num_threads(group["OMP_NUM_THREADS"])
    backend = "gloo" if on_cpu else "nccl"
    torch.distributed.init_process_group(backend, meeting, world_size=ranks, rank=rank)
    # It picks this process's GPU, so it comes before the model is loaded.
    state = accelerate.PartialState(cpu=on_cpu)
    try:
        recording = disk.recording(out, (), resumes=False) if recorded and not rank else None
        with recording or nullcontext(), reporting(None if rank else reporter):
            job.run(out)
    except (UserError, StorageError) as error:
        errors.put(error)
        raise
    state.destroy_process_group()

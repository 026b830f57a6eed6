"""Section 3.4: the training loop, resume included."""

import time
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import accelerate
import peft.helpers
import torch
import transformers
from safetensors import SafetensorError

from askance import disk
from askance.engines.embedded import hardware
from askance.engines.embedded.model import Model
from askance.engines.embedded.sources import CARD
from askance.errors import UserError
from askance.progress import progress
from askance.settings import Training
from askance.training import weights
from askance.training.examples import Example, to_batches
from askance.training.loss import partial_losses

CHECKPOINT = "checkpoint.pt"
BUCKET = 32
"""Weights whose gradients travel between processes together."""
WORK_PER_SAVE = 40
"""Train this many times as long as the last checkpoint took before writing the next."""


@hardware.within_memory(
    "Training ran out of memory. Free some, or choose a smaller --model or --max-image-tokens, or "
    "--tuning lora. Finished work is safe."
)
def fit(
    model: Model,
    examples: Sequence[Example],
    training: Training,
    out: Path,
    card: Mapping[str, Any],
) -> None:
    """Train from `model` and leave a model folder at `out`, going on from a checkpoint there.

    The card is written last, so a folder that has one is whole. In a group of processes, each
    takes a part of every batch and the first writes.
    """
    accelerator = accelerate.Accelerator(device_placement=False)
    rank, ranks = accelerator.process_index, accelerator.num_processes
    hardware.release_memory()
    batches = to_batches(examples, training)
    student, saver = weights.trainable(model, training)
    weights.fit_in_memory(student)
    learning = {name: p for name, p in student.network.named_parameters() if p.requires_grad}
    optimizer = torch.optim.AdamW(
        learning.values(), training.learning_rate, weight_decay=0.0, fused=True
    )
    # Counted from 1, so that neither the first update nor the last has a rate of zero.
    schedule = transformers.get_cosine_schedule_with_warmup(
        optimizer, round(training.warmup * len(batches)), len(batches) + 1
    ).lr_lambdas[0]
    device, dtype = model.network.device, model.network.dtype

    checkpoint = out / CHECKPOINT
    losses = _resume(checkpoint, student.network, optimizer) if checkpoint.exists() else []
    optimizer = accelerator.prepare(optimizer)

    next_save = 0.0
    with progress("training", len(batches), "steps", done=len(losses)) as advance:
        for step in range(len(losses), len(batches)):
            if model.vision:
                model.vision.expect(
                    v for some in batches[step : step + 2] for e in some for v in e.prompt.views
                )
            optimizer.param_groups[0]["lr"] = training.learning_rate * schedule(step + 1)
            loss, parts = (
                0.0,
                partial_losses(student, batches[step], training.weighting, rank, ranks),
            )
            while True:
                with (
                    torch.autocast(device.type, dtype, enabled=dtype != torch.float32),
                    # Or each adapter layer keeps a copy of its input, cast up and back down.
                    peft.helpers.disable_input_dtype_casting(student.network),
                ):
                    part = next(parts, None)
                if part is None:
                    break
                accelerator.backward(part)
                loss += part.item()
            if ranks > 1:
                loss = _pool(accelerator, list(learning.values()), loss)
            if not accelerator.clip_grad_norm_(learning.values(), 1.0).isfinite():
                disk.remove(out / CHECKPOINT)
                raise UserError(f"Training diverged at step {step + 1}. Lower --learning-rate.")
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss)
            if not rank and (began := time.monotonic()) >= next_save:
                state = {"weights": learning, "optimizer": optimizer.state_dict(), "losses": losses}
                with disk.creating(out / CHECKPOINT, RuntimeError) as scratch:
                    torch.save(state, scratch)
                next_save = began + WORK_PER_SAVE * (time.monotonic() - began)
            advance()

    if rank:
        return
    tenth = max(1, len(losses) // 10)
    ends = {"first": fmean(losses[:tenth]), "last": fmean(losses[-tenth:])} if losses else None
    facts = {"max_image_tokens": model.max_image_tokens, "steps": len(losses), "loss": ends}
    with disk.filling(out, CARD, SafetensorError) as scratch:
        weights.save(saver, model, scratch)
        disk.write_json(scratch / CARD, {**card, **facts})
    disk.remove(out / CHECKPOINT)


def _resume(checkpoint: Path, network: Any, optimizer: torch.optim.Optimizer) -> list[float]:
    """Put the weights and the optimizer back, and return the losses so far."""
    try:
        with zipfile.ZipFile(checkpoint) as archive:  # torch writes checksums, but reads none.
            if part := archive.testzip():
                raise ValueError(f"{part} fails its checksum")
        state = torch.load(checkpoint, map_location=network.device)
        network.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        return list(state["losses"])
    except Exception as error:  # Unpickling may raise anything.
        if hardware.is_out_of_memory(error):
            raise
        cause = str(error).partition("\n")[0][:200]
        raise UserError(
            f"{checkpoint} is damaged ({cause}). Delete it, and the same command trains this "
            "model from its start."
        ) from None


def _pool(accelerator: Any, learning: list[torch.nn.Parameter], loss: float) -> float:
    """Sum the gradients and the loss over the processes.

    DistributedDataParallel would need each to make the same number of passes through one module.
    """
    for start in range(0, len(learning), BUCKET):
        bucket = learning[start : start + BUCKET]
        grads = [torch.zeros_like(p) if p.grad is None else p.grad for p in bucket]
        total = accelerator.reduce(torch.cat([grad.flatten() for grad in grads]), "sum")
        for weight, part in zip(bucket, total.split([p.numel() for p in bucket]), strict=True):
            weight.grad = part.view_as(weight)
    return float(accelerator.reduce(torch.tensor(loss, device=learning[0].device), "sum"))

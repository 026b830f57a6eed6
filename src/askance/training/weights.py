"""Which weights train, and how they are saved. The vision tower never does."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import peft
import torch

from askance.engines.embedded import hardware
from askance.engines.embedded.adapters import load_adapter
from askance.engines.embedded.model import Model
from askance.settings import Training
from askance.training.loss import PASS_TEXT_TOKENS


def trainable(model: Model, training: Training) -> tuple[Model, Any]:
    """A copy of `model` to train, and the object that saves it. `model` itself is left as it is."""
    if training.tuning == "full":
        network = copy.deepcopy(model.bare)
        if model.source.base:
            network = load_adapter(network, model.source.folder).merge_and_unload()
        for part in (network.get_decoder(), network.get_output_embeddings()):
            # In bfloat16, an update at these rates is smaller than a weight's last bit.
            part.float().requires_grad_(True)
        return replace(model, network=network), network
    twin = model.twin()
    if model.source.base:
        adapted = load_adapter(twin, model.source.folder, trainable=True)
    else:
        torch.manual_seed(training.seed)
        adapted = peft.get_peft_model(twin, lora_config(twin, training.lora_rank))
    return replace(model, network=adapted.get_base_model()), adapted


def fit_in_memory(student: Model) -> None:
    """Recompute activations in the backward pass if keeping them could exhaust the memory."""
    decoder, network = student.network.get_decoder(), student.network
    size = decoder.config
    each_layer = 24 * size.hidden_size + 6 * getattr(
        size, "intermediate_size", 4 * size.hidden_size
    )
    tokens = 2 * student.max_image_tokens + PASS_TEXT_TOKENS
    kept = tokens * size.num_hidden_layers * each_layer * network.dtype.itemsize
    if kept > hardware.free_memory(network.device) / 2 and network.supports_gradient_checkpointing:
        network.activation_checkpointing_enable({"use_reentrant": False})
        decoder.train()


def lora_config(network: Any, rank: int) -> Any:
    """For the decoder's linear layers. Bare names would match the vision tower's too."""
    decoder = network.get_decoder()
    prefix = next(name for name, module in network.named_modules() if module is decoder)
    layers = (name for name, m in decoder.named_modules() if isinstance(m, torch.nn.Linear))
    names = "|".join(sorted({name.rpartition(".")[2] for name in layers}))
    return peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=rf"{prefix}\..*\.({names})")


def save(saver: Any, original: Model, folder: Path) -> None:
    if not isinstance(saver, peft.PeftModel):
        saver.to(original.network.dtype).save_pretrained(folder)
    else:
        saver.save_pretrained(folder, save_embedding_layers=False)
        (folder / "README.md").unlink(missing_ok=True)  # peft's card is a blank form.
    original.chat.processor.save_pretrained(folder)

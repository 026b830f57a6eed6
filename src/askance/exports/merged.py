"""A model that stands alone, with its adapter folded into the weights."""

from pathlib import Path

import torch
from safetensors import SafetensorError

from askance import disk
from askance.engines.embedded.adapters import load_adapter
from askance.engines.embedded.model import load_network, load_processor
from askance.engines.embedded.sources import CARD, Source, read_card
from askance.engines.embedded.vision import set_pixel_budget


def merge(source: Source, out: Path) -> None:
    """In the base model's own precision. The config goes last, so a folder with one is whole."""
    network = load_network(source.base or source, torch.device("cpu"), "auto")
    if source.base:
        network = load_adapter(network, source.folder).merge_and_unload()
    processor = load_processor(source)
    set_pixel_budget(processor, source.max_image_tokens)
    with disk.filling(out, "config.json", SafetensorError) as scratch:
        network.save_pretrained(scratch)
        processor.save_pretrained(scratch)
        # transformers 4 and llama.cpp's converter look for the pixel budget in a file of its own.
        processor.image_processor.save_pretrained(scratch)
        card = read_card(source.folder)
        if "trained_from" in card:
            card["trained_from"]["name"] = Path(card["trained_from"]["name"]).name
        disk.write_json(scratch / CARD, card)
        for stale in [*out.glob("config.json"), *out.glob("model*.safetensors*")]:
            disk.discard(stale)

"""Time one epoch at four pairs an image, in both formats: askance against a stock peft loop."""

import tempfile
from pathlib import Path
from typing import Any

import peft
import torch
import workload

from askance.engines.embedded.model import Model
from askance.images.views import View
from askance.pairs import Pair
from askance.questions.prompts import Prompts
from askance.settings import Training
from askance.training.examples import Example, to_batches, to_examples
from askance.training.loop import fit
from askance.training.weights import lora_config

PAIRS = [
    ("Is the lamp to the left or to the right of the window?", "left"),
    ("What is the person in front holding?", "A red umbrella"),
    ("How many chairs can be seen?", "3"),
    ("Does the image show both a cup and a book?", "no"),
]
TRAINING = Training(epochs=1)


def examples(views: list[View]) -> list[Example]:
    return to_examples([Pair(view, *pair) for view in views for pair in PAIRS], "both", Prompts())


def ours(model: Model, views: list[View]) -> None:
    """From a cold feature cache, with checkpoints and the saving of the model included."""
    with tempfile.TemporaryDirectory() as folder:
        fit(model, examples(views), TRAINING, Path(folder), {})


def stock(network: Any, model: Model, views: list[View]) -> None:
    processor, device = model.chat.processor, network.device
    optimizer = torch.optim.AdamW([p for p in network.parameters() if p.requires_grad], fused=True)
    for batch in to_batches(examples(views), TRAINING):
        chats = [
            processor.apply_chat_template(workload.turns(e.prompt.text, e.target)) for e in batch
        ]
        inputs = processor(
            text=[chat.rstrip() for chat in chats],
            images=[[example.prompt.views[0].pixels()] for example in batch],
            padding=True,
            padding_side="right",
            return_tensors="pt",
        ).to(device)
        labels = torch.full_like(inputs["input_ids"], -100)
        for row, (example, end) in enumerate(
            zip(batch, inputs["attention_mask"].sum(1), strict=True)
        ):
            target = slice(end - len(model.chat.target(example.target)), end)
            labels[row, target] = inputs["input_ids"][row, target]
        with torch.autocast(device.type, network.dtype, enabled=network.dtype != torch.float32):
            loss = network(**inputs, labels=labels, use_cache=False).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def main() -> None:
    arguments = workload.arguments(__doc__, images=12)
    model, network = workload.load(arguments.model)
    network = peft.get_peft_model(network, lora_config(network, TRAINING.lora_rank))
    spare, *views = workload.photos(arguments.photos, arguments.images)
    ours(model, [spare])
    stock(network, model, [spare])
    fast, _ = workload.timed(lambda: ours(model, views))
    slow, _ = workload.timed(lambda: stock(network, model, views))
    print(f"{workload.describe(model)}, {len(views)} images")
    print(f"askance {fast / len(views):.3f} s an image, stock {slow / len(views):.3f} s")
    print(f"{slow / fast:.1f}x")


if __name__ == "__main__":
    main()

"""Time one epoch at four pairs an image, in both formats: askance against a stock peft loop."""

import tempfile
from pathlib import Path
from typing import Any

import peft
import torch
import workload

from askance.engines.embedded.model import Model
from askance.images.views import View
from askance.inputs.pairs import Pair
from askance.prompts import Prompts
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
    """With checkpoints and the saving of the model included."""
    with tempfile.TemporaryDirectory() as folder:
        fit(model, examples(views), TRAINING, Path(folder), {})


def stock(network: Any, model: Model, views: list[View]) -> None:
    processor, device = model.chat.processor, network.device
    optimizer = torch.optim.AdamW([p for p in network.parameters() if p.requires_grad], fused=True)
    # Eight copies of a 1,024-token image do not fit in 80 GB, so those gradients are accumulated.
    size = TRAINING.batch_size if model.max_image_tokens <= 256 else 2
    batches = to_batches(examples(views), TRAINING.model_copy(update={"batch_size": size}))
    for number, batch in enumerate(batches, 1):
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
        if number * size % TRAINING.batch_size == 0:
            optimizer.step()
            optimizer.zero_grad()


def main() -> None:
    arguments = workload.arguments(__doc__, images=12)
    model, network = workload.load(arguments.model)
    network = peft.get_peft_model(network, lora_config(network, TRAINING.lora_rank))
    spare, *views = workload.photos(arguments.photos, arguments.images)
    ours(model, [spare])
    stock(network, model, [spare])
    if torch.cuda.is_available():
        torch.cuda.reset_peak_memory_stats()
    fast, _ = workload.timed(lambda: ours(model, views))
    warm, _ = workload.timed(lambda: ours(model, views))
    peak = torch.cuda.max_memory_allocated() if torch.cuda.is_available() else 0
    slow, _ = workload.timed(lambda: stock(network, model, views))
    print(f"{workload.describe(model)}, {len(views)} images")
    print(f"inside a run, with the views encoded: {warm / len(views):.3f} s, {slow / warm:.1f}x")
    print(f"cold: askance {fast / len(views):.3f} s an image, stock {slow / len(views):.3f} s")
    print(
        f"{slow / fast:.1f}x"
        + f"; askance peaked at {peak / 2**30:.0f} GiB, both models included" * bool(peak)
    )


if __name__ == "__main__":
    main()

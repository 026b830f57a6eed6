"""The loss on target tokens only: packed on cached features, or plain for other families."""

from collections.abc import Iterator, Sequence

import torch
import torch.nn.functional as F

from askance.engines.embedded.model import Model
from askance.engines.embedded.tree import PrefixTree, Stretch
from askance.training.examples import Example

PASS_TEXT_TOKENS = 256
"""A pass takes no further example once it holds an image's tokens and this many more."""


def partial_losses(
    model: Model, batch: Sequence[Example], weighting: str, rank: int = 0, ranks: int = 1
) -> Iterator[torch.Tensor]:
    """Terms that sum to the mean loss over the batch's target tokens, or over its examples.

    Each is one forward pass of bounded size. Back-propagate it before taking the next. With
    several `ranks`, these are only this one's terms.
    """
    targets = [model.chat.target(example.target) for example in batch]
    each = [1 / len(t) if weighting == "examples" else 1.0 for t in targets for _ in t]
    shares = torch.tensor(each, device=model.network.device) / sum(each)
    own = slice(len(batch) * rank // ranks, len(batch) * (rank + 1) // ranks)
    done = sum(map(len, targets[: own.start]))
    for logits, labels in (_packed if model.vision else _plain)(model, batch[own], targets[own]):
        expected = torch.tensor(labels, device=logits.device)
        losses = F.cross_entropy(logits.float(), expected, reduction="none")
        yield (losses * shares[done : done + len(labels)]).sum()
        done += len(labels)


def _packed(
    model: Model, batch: Sequence[Example], targets: list[list[int]]
) -> Iterator[tuple[torch.Tensor, list[int]]]:
    done = 0
    while done < len(batch):
        tree = PrefixTree(2**31)
        stretches: list[Stretch] = []
        rows: list[int] = []
        labels: list[int] = []
        size = 0
        while done < len(batch) and size < model.max_image_tokens + PASS_TEXT_TOKENS:
            prompt, target = batch[done].prompt, targets[done]
            opened = tree.open(
                model.pieces(model.chat.prompt(prompt), prompt.views), len(target) - 1
            )
            assert opened is not None
            branch, stretch = opened
            stretches += [stretch, branch.extend(target[:-1])] if target[:-1] else [stretch]
            size += stretch.size + len(target) - 1
            rows += range(size - len(target), size)
            labels += target
            done += 1
        yield model.network.get_output_embeddings()(model.hidden_states(stretches)[rows]), labels


def _plain(
    model: Model, batch: Sequence[Example], targets: list[list[int]]
) -> Iterator[tuple[torch.Tensor, list[int]]]:
    for example, target in zip(batch, targets, strict=True):
        reply = model.chat.tokenizer.decode(target[:-1])
        text = model.chat.prompt(example.prompt) + reply
        inputs = model.plain_inputs([example.prompt], [text])
        yield model.network(**inputs, use_cache=False).logits[0, -len(target) :], target

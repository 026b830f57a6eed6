"""Time 32 short generations and 16 yes/no checks an image: askance against stock `generate`."""

import asyncio
from itertools import product
from statistics import fmean
from typing import Any

import torch
import workload

from askance.engines.base import Prompt, Sampling
from askance.engines.concurrency import run_each
from askance.engines.embedded.engine import EmbeddedEngine
from askance.engines.embedded.model import Model
from askance.images.views import View

TOKENS, BATCH = 16, 8
PLACES = "on the left", "on the right", "at the top", "at the bottom", "in front", "at the back"
ASKS = "Describe what is {}.", "What color is the thing {}?", "Name the largest object {}."
QUESTIONS = [
    ask.format(place)
    for ask, place in product(
        (*ASKS, "What is happening {}?"), (*PLACES, "in the middle", "in the corner")
    )
]
THINGS = "person dog car table tree cup window sign chair bird boat lamp book hat door clock"
CHECKS = [f"Is there a {thing} in the image? Answer yes or no." for thing in THINGS.split()]


def ours(engine: EmbeddedEngine, views: list[View]) -> list[list[Any]]:
    async def one(view: View) -> list[Any]:
        replies = [engine.generate(Prompt(text, (view,)), Sampling(TOKENS)) for text in QUESTIONS]
        choices = [engine.choose(Prompt(text, (view,)), ("yes", "no")) for text in CHECKS]
        done: list[Any] = await asyncio.gather(*replies, *choices)
        return [r.text for r in done[: len(replies)]] + [c.best for c in done[len(replies) :]]

    return run_each(one, views, engine.width)


@torch.inference_mode()
def stock(network: Any, model: Model, views: list[View], questions: list[str]) -> list[list[Any]]:
    processor, results = model.chat.processor, []
    yes, no = model.chat.spellings(("yes", "no"))[1]
    for view in views:
        image, replies = view.pixels(), []
        for texts, room in ((questions, TOKENS), (CHECKS, 1)):
            for start in range(0, len(texts), BATCH):
                chats = [
                    processor.apply_chat_template(workload.turns(text), add_generation_prompt=True)
                    for text in texts[start : start + BATCH]
                ]
                inputs = processor(
                    text=chats,
                    images=[[image]] * len(chats),
                    padding=True,
                    padding_side="left",
                    return_tensors="pt",
                ).to(network.device)
                output = network.generate(
                    **inputs,
                    max_new_tokens=room,
                    do_sample=False,
                    output_logits=room == 1,
                    return_dict_in_generate=True,
                )
                if room == 1:
                    shares = output.logits[0].softmax(-1)
                    replies += ["yes" if p[yes].sum() > p[no].sum() else "no" for p in shares]
                else:
                    written = output.sequences[:, inputs["input_ids"].shape[1] :].tolist()
                    replies += [model.chat.decode(tokens).strip() for tokens in written]
        results.append(replies)
    return results


def main() -> None:
    arguments = workload.arguments(__doc__, images=4)
    model, network = workload.load(arguments.model)
    spare, *views = workload.photos(arguments.photos, arguments.images)
    engine = EmbeddedEngine(model)
    ours(engine, [spare])
    stock(network, model, [spare], QUESTIONS[:BATCH])
    fast, got = workload.timed(lambda: ours(engine, views))
    slow, expected = workload.timed(lambda: stock(network, model, views, QUESTIONS))
    same = fmean(
        a == b for x, y in zip(got, expected, strict=True) for a, b in zip(x, y, strict=True)
    )
    print(f"{workload.describe(model)}, {len(views)} images")
    print(f"askance {fast / len(views):.3f} s an image, stock {slow / len(views):.3f} s")
    print(f"{slow / fast:.1f}x; {same:.0%} of the replies are the same")


if __name__ == "__main__":
    main()

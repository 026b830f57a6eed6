"""How far a tuned model's captions and ordinary chat have moved from its base's."""

import argparse
from pathlib import Path
from statistics import fmean

from askance.engines.base import Engine, Prompt, Sampling
from askance.engines.concurrency import run_each
from askance.engines.embedded.local import Local
from askance.english.words import overlap, words
from askance.images.find import identify, images_under
from askance.images.views import View

TEXTS = ("Describe this image.", "What is going on here, and why?")
"""Training uses neither."""
TOKENS = 48


def replies(engine: Engine, prompts: list[Prompt]) -> list[str]:
    found = run_each(lambda prompt: engine.generate(prompt, Sampling(TOKENS)), prompts, 32)
    return [reply.text for reply in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--base", default="HuggingFaceTB/SmolVLM-500M-Instruct")
    parser.add_argument("--images", type=int, default=12)
    options = parser.parse_args()
    views = [View(p, identify(p).digest) for p in images_under(options.photos)[: options.images]]
    local = Local(options.base, None)
    for text in TEXTS:
        prompts = [Prompt(text, (view,)) for view in views]
        before, after = (replies(local.engine(one), prompts) for one in (None, options.model))
        old, new = (fmean(len(words(reply)) for reply in some) for some in (before, after))
        shared = fmean(map(overlap, before, after))
        print(f"{text} {old:.0f} words to {new:.0f}, with {shared:.0%} of their words in common")
        for pair in list(zip(before, after, strict=True))[:3]:
            print("  {!r}\n  -> {!r}".format(*pair))


if __name__ == "__main__":
    main()

"""Time `eval answers` on 32 short questions an image, against stock batched `generate`.

askance's time is that of the whole function, from the file to the results, loading included.
"""

import json
import tempfile
from pathlib import Path
from statistics import fmean

import generation
import torch
import workload

import askance
from askance import disk
from askance.engines.base import Prompt
from askance.evaluation.answers import REPLY_TOKENS
from askance.prompts import Prompts


def main() -> None:
    arguments = workload.arguments(__doc__, images=16)
    model, network = workload.load(arguments.model)
    spare, *views = workload.photos(arguments.photos, arguments.images)
    asked = [Prompts().answering(question) for question in generation.QUESTIONS]

    @torch.inference_mode()
    def stock(some: list, texts: list[str]) -> list[str]:
        replies = []
        for view in some:
            for start in range(0, len(texts), generation.BATCH):
                prompts = [
                    Prompt(text, (view,)) for text in texts[start : start + generation.BATCH]
                ]
                inputs = model.plain_inputs(prompts, list(map(model.chat.prompt, prompts)))
                output = network.generate(**inputs, max_new_tokens=REPLY_TOKENS, do_sample=False)
                written = output[:, inputs["input_ids"].shape[1] :].tolist()
                replies += [model.chat.decode(tokens).strip() for tokens in written]
        return replies

    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "qa.jsonl"), Path(folder, "out")
        rows = (
            {"image": str(v.path), "question": q, "answer": "x"}
            for v in views
            for q in generation.QUESTIONS
        )
        disk.write_rows(file, rows)
        fast, _ = workload.timed(lambda: askance.eval_answers(file, out, model=arguments.model))
        got = [
            json.loads(line)["reply"] for line in (out / "answers.jsonl").read_text().splitlines()
        ]
    stock([spare], asked[:1])
    slow, expected = workload.timed(lambda: stock(views[:4], asked))
    fast, slow = fast / len(views), slow / len(views[:4])
    same = fmean(a == b for a, b in zip(got, expected, strict=False))
    print(f"{workload.describe(model)}, {len(views)} images, and stock on the first four")
    print(f"askance {fast:.2f} s an image, stock {slow:.1f} s: {slow / fast:.1f}x")
    print(f"{same:.0%} of the replies are the same")


if __name__ == "__main__":
    main()

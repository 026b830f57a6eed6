"""The path for any other image-text model: padded batches through stock `generate`."""

import time
from collections import deque

import torch
import transformers

from askance.engines.embedded.decoding import Job, advance
from askance.engines.embedded.model import Model

BATCH = 8


class PlainRunner:
    width = 8

    def __init__(self, model: Model) -> None:
        self._model = model

    def step(self, waiting: deque[Job]) -> list[Job]:
        """Finish one batch of jobs that have the same number of views."""
        jobs, began = [waiting.popleft()], time.perf_counter()
        while waiting and len(jobs) < BATCH:
            if len(waiting[0].prompt.views) != len(jobs[0].prompt.views):
                break
            jobs.append(waiting.popleft())
        model, end = self._model, self._model.chat.end_token
        forced: list[deque[int]] = [deque() for _ in jobs]

        def steer(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            """Decode as the packed path does, and leave `generate` only that token to take."""
            rows = [row for row, job in enumerate(jobs) if not (job.result or forced[row])]
            gained = advance([jobs[row] for row in rows], logits[rows])
            for row, tokens in zip(rows, gained, strict=True):
                forced[row] += tokens
            chosen = [end if job.result else forced[row].popleft() for row, job in enumerate(jobs)]
            only = torch.full_like(logits, -torch.inf)
            only[range(len(jobs)), chosen] = 0
            return only

        inputs = model.plain_inputs([job.prompt for job in jobs], [job.text for job in jobs])
        for job, mask in zip(jobs, inputs["attention_mask"], strict=True):
            job.read = int(mask.sum())
        model.network.generate(
            **inputs,
            logits_processor=[steer],
            generation_config=transformers.GenerationConfig(
                max_new_tokens=max(job.room for job in jobs) + 1,
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,
                no_repeat_ngram_size=0,
                eos_token_id=end,
                pad_token_id=end,
            ),
        )
        for job in jobs:
            job.seconds = (time.perf_counter() - began) / len(jobs)
        return jobs

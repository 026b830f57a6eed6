"""From logits to replies and choices. Both the packed and the plain path end here."""

import json
import random
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import llguidance
import numpy as np
import torch
from numpy.typing import NDArray

from askance.engines.base import Choice, Head, Maps, Prompt, Reply, Sampling
from askance.engines.embedded.chat import Chat


@lru_cache(maxsize=64)
def _matcher(tokenizer: llguidance.LLTokenizer, schema: str) -> llguidance.LLMatcher:
    # With free white space, a small model pads until the length limit.
    spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, overrides=spacing)  # type: ignore[arg-type]
    matcher = llguidance.LLMatcher(tokenizer, grammar, log_level=0)
    if matcher.is_error():
        raise ValueError(f"The JSON schema cannot be enforced: {matcher.get_error()}")
    return matcher


def _one_of(tokenizer: llguidance.LLTokenizer, answers: Sequence[str]) -> llguidance.LLMatcher:
    """In any letter case and with or without an article, so that a model's habits do not choose."""
    escaped = (re.sub(r"[^\w ]", lambda c: f"\\x{{{ord(c[0]):x}}}", text) for text in answers)
    grammar = llguidance.LLMatcher.grammar_from_regex(f" ?(?i:(the )?({'|'.join(escaped)}))")
    return llguidance.LLMatcher(tokenizer, grammar, log_level=0)


class Draft:
    """A reply being written. It has its own random numbers, so its batch does not matter."""

    def __init__(self, chat: Chat, prompt: Prompt, sampling: Sampling) -> None:
        self.prompt = prompt
        self.text = chat.prompt(prompt)
        self.sampling = sampling
        self.room = sampling.max_tokens
        self.read = 0
        self.seconds = 0.0
        self.result: Reply | None = None
        self._chat = chat
        self._tokens: list[int] = []
        self._log_probability = 0.0
        self._random = random.Random(sampling.seed)
        self._grammar = None
        if sampling.schema:
            schema = json.dumps(sampling.schema)
            self._grammar = _matcher(chat.grammar_tokenizer, schema).deep_copy()
        elif sampling.among:
            self._grammar = _one_of(chat.grammar_tokenizer, sampling.among)

    @property
    def written(self) -> int:
        return len(self._tokens)

    def forbidden(self) -> NDArray[np.bool_] | None:
        if self._grammar is None:
            return None
        bits = np.frombuffer(self._grammar.compute_bitmask(), dtype=np.uint8)
        return ~np.unpackbits(bits, count=self._chat.vocabulary, bitorder="little").astype(bool)

    def pick(self, logits: NDArray[np.float32], tokens: NDArray[np.int64]) -> int:
        """Sample among the likeliest tokens, given with their log-probabilities, highest first."""
        rank = 0
        if temperature := self.sampling.temperature:
            weights = np.exp((logits[: self.sampling.top_k] - logits[0]) / temperature)
            total = np.cumsum(weights, dtype=np.float64)
            nucleus = total[np.searchsorted(total, self.sampling.top_p * total[-1])]
            rank = int(np.searchsorted(total, self._random.random() * nucleus))
        self._log_probability += float(logits[rank])
        return int(tokens[rank])

    def add(self, token: int) -> list[int]:
        """Take a token; return it with any that the schema then leaves no choice about."""
        if token in self._chat.end_tokens:
            self._finish(self._chat.decode(self._tokens), "end")
            return [token]
        added = [token]
        if self._grammar is not None:
            self._grammar.consume_token(token)
            added += self._grammar.compute_ff_tokens()[: self.room - len(self._tokens) - 1]
            self._grammar.consume_tokens(added[1:])
        self._tokens += added
        complete = self._grammar is not None and self._grammar.is_stopped()
        full = len(self._tokens) >= self.room
        if complete or full or self.sampling.stop or self.sampling.useless:
            text = self._chat.decode(self._tokens)
            start = 0 if self.prompt.opening else len(text) - len(text.lstrip())
            stops = [at for stop in self.sampling.stop if (at := text.find(stop, start)) >= 0]
            useless = (self.prompt.opening + text).lstrip().startswith(self.sampling.useless)
            if stops:
                self._finish(text[: min(stops)], "stop")
            elif complete or full or useless:
                self._finish(text, "end" if complete else "length")
        return added

    def _finish(self, text: str, ended: Literal["end", "stop", "length"]) -> None:
        self.result = Reply((self.prompt.opening + text).strip(), ended, self._log_probability)


class Choosing:
    """A choice among labels, read from the first token's logits."""

    room = 0
    read = 0
    seconds = 0.0
    written = 1

    def __init__(self, chat: Chat, prompt: Prompt, labels: Sequence[str]) -> None:
        self.prompt = prompt
        self.labels = labels
        lead, self.spellings = chat.spellings(tuple(labels))
        self.text = chat.prompt(prompt) + lead
        self.result: Choice | None = None


class Glance:
    """A reading of where a prompt's last token attends. The forward pass itself fills it in."""

    room = read = written = 0
    seconds = 0.0

    def __init__(self, chat: Chat, prompt: Prompt, heads: Sequence[Head] | None) -> None:
        self.prompt = prompt
        self.heads = heads
        self.text = chat.begun(prompt)
        self.result: Maps | None = None


Job = Draft | Choosing | Glance


class NotNumbers(ArithmeticError):
    """Logits that give no probabilities."""


def advance(jobs: Sequence[Job], logits: torch.Tensor) -> list[list[int]]:
    """Give each job its row of logits; return the tokens that each has gained."""
    logits = logits.float()
    if not logits.amax(dim=-1).isfinite().all():  # One NaN makes its row's greatest NaN.
        raise NotNumbers
    gained: list[list[int]] = [[] for _ in jobs]
    choosing = {row: job for row, job in enumerate(jobs) if isinstance(job, Choosing)}
    drafts = {row: job for row, job in enumerate(jobs) if isinstance(job, Draft)}
    if choosing:
        read = sorted({t for job in choosing.values() for label in job.spellings for t in label})
        table = logits[list(choosing)].softmax(dim=-1)[:, read].tolist()
        for one, values in zip(choosing.values(), table, strict=True):
            of = dict(zip(read, values, strict=True))
            sums = (sum(of[token] for token in label) for label in one.spellings)
            one.result = Choice(dict(zip(one.labels, sums, strict=True)))
    if drafts:
        masks = {row: mask for row, job in drafts.items() if (mask := job.forbidden()) is not None}
        if masks:
            forbidden = torch.from_numpy(np.stack(list(masks.values()))).to(logits.device)
            logits[list(masks)] = logits[list(masks)].masked_fill(forbidden, -torch.inf)
        logits = logits[list(drafts)].log_softmax(dim=-1)
        most = min(logits.shape[1], max(job.sampling.top_k for job in drafts.values()))
        top, tokens = (x.cpu().numpy() for x in logits.topk(most))
        # Ties are common in bfloat16, and stock greedy decoding takes the lowest token.
        order = np.lexsort((tokens, -top))
        tokens = np.take_along_axis(tokens, order, axis=1)
        for index, (row, draft) in enumerate(drafts.items()):
            gained[row] = draft.add(draft.pick(top[index], tokens[index]))
    return gained

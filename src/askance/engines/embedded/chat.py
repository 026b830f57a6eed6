"""A model's chat format: prompts and targets as its own text and tokens."""

import re
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

import llguidance
import llguidance.hf

from askance.engines.base import Prompt

_TEXT, _REPLY = "@@text@@", "@@reply@@"


class Chat:
    def __init__(self, processor: Any, end_tokens: Sequence[int], vocabulary: int) -> None:
        self.processor = processor
        self.tokenizer = processor.tokenizer
        self.vocabulary = vocabulary
        self._frame = cache(self._render_frame)
        self.spellings = cache(self._spellings)
        self.encode = lru_cache(4096)(self._encode)  # A probe is put to several views.

        asked = self._render(1)
        answered = self._render(1, _REPLY)
        before, after = answered.split(_REPLY)
        self.gap = before.removeprefix(asked) if before.startswith(asked) else ""
        """What the template puts between its cue and the reply: a space, for SmolVLM."""
        closing = self.encode(after.strip())
        self.end_token: int = closing[0] if closing else self.tokenizer.eos_token_id
        self.end_tokens = {self.end_token, *end_tokens}

        added = self.tokenizer.added_tokens_decoder.values()
        special = {token.content for token in added if token.special}
        special.add(getattr(processor, "image_token", "<image>"))
        self._special = re.compile("|".join(map(re.escape, sorted(special, key=len, reverse=True))))

    def _encode(self, text: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False))

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))

    def as_text(self, text: str) -> str:
        """Break up anything that spells a special token, so that `<image>` is just a word."""
        return self._special.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)

    def prompt(self, prompt: Prompt) -> str:
        """The text that the model continues, with one placeholder for each view."""
        head, tail = self._frame(len(prompt.views))
        opening = self.gap + self.as_text(prompt.opening) if prompt.opening else ""
        return head + self.as_text(prompt.text) + tail + opening

    def begun(self, prompt: Prompt) -> str:
        """The start of that text, up to the last of the user's words."""
        return self._frame(len(prompt.views))[0] + self.as_text(prompt.text)

    def target(self, reply: str) -> list[int]:
        """The tokens that carry loss when `reply` is taught."""
        return [*self.encode(self.gap + self.as_text(reply)), self.end_token]

    def _spellings(self, labels: tuple[str, ...]) -> tuple[str, list[list[int]]]:
        """What to add to a prompt before the labels are read, and each label's tokens.

        A space is a token of its own before a digit, so there it has to be supplied.
        """
        lead = self.gap if all(len(self.encode(self.gap + label)) > 1 for label in labels) else ""
        tokens = []
        for label in labels:
            cases = {label} if len(label) == 1 else {label, label.capitalize(), label.upper()}
            encoded = [self.encode(space + case) for case in cases for space in ("", " ")]
            tokens.append(sorted({spelling[0] for spelling in encoded if len(spelling) == 1}))
            if not tokens[-1]:
                raise ValueError(f"The label {label!r} is more than one token for this model.")
        return lead, tokens

    @cached_property
    def grammar_tokenizer(self) -> llguidance.LLTokenizer:
        return llguidance.hf.from_tokenizer(self.tokenizer, self.vocabulary, self.end_token)

    def _render_frame(self, images: int) -> list[str]:
        return self._render(images).split(_TEXT)

    def _render(self, images: int, reply: str | None = None) -> str:
        parts = [*[{"type": "image"}] * images, {"type": "text", "text": _TEXT}]
        turns = [{"role": "user", "content": parts}]
        if reply:
            turns.append({"role": "assistant", "content": [{"type": "text", "text": reply}]})
        text = str(
            self.processor.apply_chat_template(
                turns, add_generation_prompt=not reply, enable_thinking=False
            )
        )
        # A template with no such switch opens the reasoning itself, so it is closed here.
        return f"{text}\n</think>\n\n" if text.rstrip().endswith("<think>") else text

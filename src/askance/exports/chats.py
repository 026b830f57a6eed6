"""The layouts of TRL, LLaMA-Factory, ms-swift and LLaVA."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askance import disk
from askance.exports.bundle import Bundle, file_name, save_images

_SPECIAL = re.compile(
    r"<(?=/?(?:image|video|audio|img|bbox|ref-object|global-img|s|unk|pad|bos|eos|think)>"
    r"|[^\s<>]*[|_\uff5c][^\s<>]*>)|\[(?=/?(?:IMG\w*|INST)\])"
)
"""The start of what some model or trainer reads as a placeholder or a control token."""


@dataclass(frozen=True)
class Turn:
    images: list[str]
    asked: str
    reply: str

    @property
    def marked(self) -> str:
        return "<image>\n" * len(self.images) + self.asked

    def conversation(self) -> list[dict[str, str]]:
        return [{"from": "human", "value": self.marked}, {"from": "gpt", "value": self.reply}]


def as_text(text: str) -> str:
    return _SPECIAL.sub(r"\g<0> ", text)


def _turns(bundle: Bundle, split: str, out: Path, folder: str) -> Iterator[Turn]:
    examples = bundle.examples(split)
    save_images((view for example in examples for view in example.prompt.views), out / folder)
    for example in examples:
        images = [f"{folder}/{file_name(view)}" for view in example.prompt.views]
        yield Turn(images, as_text(example.prompt.text), as_text(example.target))


def _write_array(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    def parts() -> Iterator[str]:
        for number, row in enumerate(rows):
            yield (",\n" if number else "[\n") + json.dumps(row, ensure_ascii=False)
        yield "\n]\n"

    disk.write_text(path, parts())


def trl(bundle: Bundle, out: Path) -> None:
    """As prompt and completion, the one layout in which TRL's loss leaves out the prompt."""
    for split in bundle.splits:
        rows = (
            {
                "file_names": turn.images,
                "prompt": [{"role": "user", "content": turn.asked}],
                "completion": [{"role": "assistant", "content": turn.reply}],
            }
            for turn in _turns(bundle, split, out / split, "images")
        )
        disk.write_rows(out / split / "metadata.jsonl", rows)


def llama_factory(bundle: Bundle, out: Path) -> None:
    for split in bundle.splits:
        turns = _turns(bundle, split, out, f"images/{split}")
        rows = ({"conversations": turn.conversation(), "images": turn.images} for turn in turns)
        _write_array(out / f"{split}.json", rows)
    layout = {
        "formatting": "sharegpt",
        "columns": {"messages": "conversations", "images": "images"},
    }
    listed = {
        f"askance_{split}": {"file_name": f"{split}.json"} | layout for split in bundle.splits
    }
    disk.write_json(out / "dataset_info.json", listed)


def ms_swift(bundle: Bundle, out: Path) -> None:
    for split in bundle.splits:
        rows = (
            {
                "messages": [
                    {"role": "user", "content": turn.marked},
                    {"role": "assistant", "content": turn.reply},
                ],
                "images": turn.images,
            }
            for turn in _turns(bundle, split, out, f"images/{split}")
        )
        disk.write_rows(out / f"{split}.jsonl", rows)


def llava(bundle: Bundle, out: Path) -> None:
    for split in bundle.splits:
        rows = (
            {
                "id": f"{split}-{number}",
                "image": turn.images if turn.images[1:] else turn.images[0],
                "conversations": turn.conversation(),
            }
            for number, turn in enumerate(_turns(bundle, split, out, f"images/{split}"))
        )
        _write_array(out / f"{split}.json", rows)

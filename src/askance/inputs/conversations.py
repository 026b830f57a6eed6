"""The layouts made of turns, as one row for each exchange."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from askance.inputs.cells import as_list, image_column, is_blank
from askance.inputs.tables import Row
from askance.inputs.truths import MARKS, spelling

COLUMNS = ("conversations", "messages", "completion", "response", "chosen", "instruction")
_ROLES = {
    "user": ("user", "human"),
    "assistant": ("assistant", "gpt", "model"),
    "system": ("system", "developer"),
}
_SPEAKERS = {
    "conversations": "user",
    "messages": "user",
    "prompt": "user",
    "completion": "assistant",
    "chosen": "assistant",
    "chosen_messages": "assistant",
    "response": "assistant",
    "output": "assistant",
}
"""The columns of turns, in order, and whose words a plain text in each is. None is `rejected`."""
_LOSS = ("weight", "loss", "loss_weight", "train")
"""With 0 or false, OpenAI, ms-swift, LLaMA-Factory and Axolotl do not teach the turn."""
_TAGGED = re.compile(r"<img>(.*?)</img>")


@dataclass(frozen=True)
class Turn:
    role: str | None
    text: str
    """With `<image>` where an image stands."""
    images: tuple[object, ...] = ()
    """Those that it holds itself."""
    taught: bool = True


def is_conversation(row: Row) -> bool:
    names = (*COLUMNS, "chosen_messages")
    filled = {name for name in names if not is_blank(row.get(name))}
    if "output" not in row and "chosen" not in row:
        filled.discard("instruction")
    return bool(filled or _cauldron(row))


def exchanges(row: Row) -> list[Row]:
    """Each has the images shown up to it and the system's words, but no earlier exchange."""
    column = image_column(row)
    listed = (as_list(row[column]) or [row[column]]) if column else []
    rest = {key: value for key, value in row.items() if key != column}
    turns, names = list(_turns(row)), _object_names(row)
    marks = sum(turn.text.count("<image>") for turn in turns if turn.role == "user")
    found, asked, system, shown, inline = [], list[str](), list[str](), 0, list[object]()
    for turn in turns:
        text = re.sub("<ref-object>", lambda mark: next(names, mark[0]), turn.text)
        if turn.role == "system":
            system.append(text)
        elif turn.role == "user":
            shown, inline = shown + text.count("<image>"), [*inline, *turn.images]
            asked.append(re.sub(r"\s*<image>\s*", "\n", text).strip())
        elif turn.role == "assistant" and asked:
            own = inline or (listed[:shown] if marks == len(listed) else listed)
            once = [image for at, image in enumerate(own) if image not in own[:at]]
            new: Row = {"image": once, "question": "\n".join(filter(None, asked)), "answer": text}
            if system or not is_blank(row.get("system")):
                new["system_prompt"] = "\n".join(system) or row["system"]
            found.append(rest | new | ({} if turn.taught else {"kept": False}))
            asked = []
    if not found:
        raise ValueError("the conversation has no question with a reply")
    return found


def _object_names(row: Row) -> Iterator[str]:
    """What ms-swift fills each `<ref-object>` with, in order."""
    objects = row.get("objects")
    return map(str, as_list(objects.get("ref")) or () if isinstance(objects, dict) else ())


def _cauldron(row: Row) -> list[Any]:
    texts = as_list(row.get("texts")) or []
    return [[t["user"], t.get("assistant")] for t in texts if isinstance(t, dict) and "user" in t]


def _turns(row: Row) -> Iterator[Turn]:
    chosen = [turn for turn in as_list(row.get("chosen")) or () if _is_turn(turn)]
    if chosen and _turn(chosen[0], "chosen").role != "assistant":
        yield from (_turn(turn, "chosen") for turn in chosen)  # It repeats the prompt.
        return
    parts = (row.get(name) for name in ("query", "instruction", "input"))
    asked = "\n".join(str(part) for part in parts if not is_blank(part))
    history: Any = as_list(row.get("history")) if asked else None
    for earlier, replied in history or _cauldron(row):
        yield from (Turn("user", *_content(earlier)), Turn("assistant", *_content(replied)))
    if asked and all(is_blank(row.get(name)) for name in ("conversations", "messages", "prompt")):
        yield Turn("user", *_content(asked))
    for name, speaker in _SPEAKERS.items():
        if is_blank(cell := row.get(name)):
            continue
        turns = [cell] if isinstance(cell, dict) else as_list(cell)
        if name in ("conversations", "messages") or (turns and _is_turn(turns[0])):
            yield from (_turn(turn, name) for turn in turns or [cell])
        else:
            yield Turn(speaker, *_content(json.dumps(cell) if isinstance(cell, dict) else cell))


def _is_turn(cell: object) -> bool:
    return isinstance(cell, dict) and ("role" in cell or "from" in cell)


def _turn(turn: object, column: str) -> Turn:
    if not isinstance(turn, dict):
        said = json.dumps(turn, default=str)[:40]
        raise ValueError(f"`{column}` must be a list of turns, not {said}")
    name = str(turn.get("from") or turn.get("role")).lower()
    role = next((role for role, names in _ROLES.items() if name in names), None)
    taught = all(MARKS.get(spelling(turn.get(key)), True) for key in _LOSS)
    return Turn(role, *_content(turn.get("value", turn.get("content"))), taught)


def _content(content: object) -> tuple[str, tuple[object, ...]]:
    if not isinstance(content, list):
        said = "" if content is None else str(content)
        return _TAGGED.sub("<image>", said), tuple(_TAGGED.findall(said))
    words, images = [], []
    for part in (part if isinstance(part, dict) else {"text": part} for part in content):
        kind = str(part.get("type") or ("image" if part.get("image") else "text"))
        if medium := re.search("image|video|audio", kind):
            words.append(f"<{medium[0]}>")
            held = (
                part.get(key) for key in ("image", "image_url", "url", "path", "value", "source")
            )
            images += [*filter(None, held)][: medium[0] == "image"]
        elif "text" in kind:
            words.append(str(part.get("text") or part.get("value") or ""))
    return "\n".join(words), tuple(images)

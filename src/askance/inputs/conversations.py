"""The LLaVA, ShareGPT, messages and prompt-completion layouts, as one row for each exchange."""

import json
import re
from collections.abc import Iterator

from askance.inputs.cells import as_list, image_column, is_blank
from askance.inputs.tables import Row

COLUMNS = ("conversations", "messages", "completion", "response")
_ASKERS, _ANSWERERS = ("human", "user"), ("gpt", "assistant", "model")
_TAGGED = re.compile(r"<img>(.*?)</img>")


def is_conversation(row: Row) -> bool:
    return any(not is_blank(row.get(name)) for name in COLUMNS)


def exchanges(row: Row) -> list[Row]:
    """Each has the images shown up to it, and none of the earlier words."""
    if not is_blank(row.get("question")) or not is_conversation(row):
        return [row]
    column = image_column(row)
    listed = (as_list(row[column]) or [row[column]]) if column else []
    turns = [(role, *_content(content)) for role, content in _turns(row)]
    marks = sum(text.count("<image>") for role, text, _ in turns if role in _ASKERS)
    found, question, shown, inline = [], None, 0, list[object]()
    for role, text, images in turns:
        if role in _ASKERS:
            shown, inline = shown + text.count("<image>"), [*inline, *images]
            question = re.sub(r"\s*<image>\s*", "\n", text).strip()
        elif role in _ANSWERERS and question is not None:
            own = inline or (listed[:shown] if marks == len(listed) else listed)
            once = [image for at, image in enumerate(own) if image not in own[:at]]
            rest = {key: value for key, value in row.items() if key != column}
            found.append(rest | {"image": once, "question": question, "answer": text})
            question = None
    if not found:
        raise ValueError("the conversation has no question with a reply")
    return found


def _turns(row: Row) -> Iterator[tuple[object, object]]:
    if "response" in row:
        for asked, replied in [*(row.get("history") or ()), (row.get("query"), row["response"])]:
            yield from (("user", asked), ("assistant", replied))
        return
    for name in ("conversations", "messages", "prompt", "completion"):
        turns = row.get(name)
        if isinstance(turns, str) and name in ("prompt", "completion"):
            turns = [{"role": "user" if name == "prompt" else "assistant", "content": turns}]
        for turn in as_list(turns) or ():
            if not isinstance(turn, dict):
                raise ValueError(f"`{name}` must be a list of turns, not {json.dumps(turn)[:40]}")
            yield turn.get("from") or turn.get("role"), turn.get("value", turn.get("content"))


def _content(content: object) -> tuple[str, list[object]]:
    """The text, with `<image>` where an image stands, and the images that it holds itself."""
    if not isinstance(content, list):
        said = "" if content is None else str(content)
        return _TAGGED.sub("<image>", said), _TAGGED.findall(said)
    parts = [part if isinstance(part, dict) else {"text": part} for part in content]
    words = (
        "<image>" if "image" in str(p.get("type")) else str(p.get("text") or "") for p in parts
    )
    held = (p.get("image") or p.get("image_url") or p.get("url") or p.get("path") for p in parts)
    return "\n".join(words), list(filter(None, held))

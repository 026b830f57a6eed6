"""The prompt texts: files in the package, any of which a user can replace."""

from collections.abc import Sequence
from pathlib import Path
from string import Template, ascii_uppercase

from askance.english.instructions import instructions
from askance.errors import UserError
from askance.seeds import fingerprint

BUILT_IN = Path(__file__).with_name("texts")
_RETIRED = {"rewrite-simply": "a small model's rewrite is now a step in a program. Delete the file"}


def _read(folder: Path) -> dict[str, Template]:
    try:
        return {
            file.stem: Template(file.read_text(encoding="utf-8-sig").strip())
            for file in sorted(folder.glob("*.txt"))
        }
    except UnicodeDecodeError:
        raise UserError(f"A prompt in {folder} is not UTF-8 text. Save it as UTF-8.") from None


class Prompts:
    def __init__(self, folder: str | None = None) -> None:
        self._texts = _read(BUILT_IN)
        own = _read(Path(folder)) if folder else {}
        if folder and not own:
            raise UserError(f"{folder} holds no .txt prompts. Copy some from {BUILT_IN}.")
        for name, text in own.items():
            if name in _RETIRED:
                raise UserError(f"{name}.txt in {folder} is no longer used: {_RETIRED[name]}.")
            if name not in self._texts:
                raise UserError(f"{name}.txt in {folder} is none of: {', '.join(self._texts)}.")
            fields = set(self._texts[name].get_identifiers())
            if not text.is_valid() or set(text.get_identifiers()) != fields:
                wanted = ", ".join(f"${field}" for field in sorted(fields)) or "no $fields"
                raise UserError(f"{name}.txt in {folder} must use {wanted}. Write $ itself as $$.")
        self._texts |= own
        self.identity = fingerprint({name: text.template for name, text in own.items()})
        """Of the user's own texts only, so that a later release can resume this one's runs."""

    def fill(self, name: str, /, **values: str) -> str:
        """Values go in as they are: a `$` in one is never read as a field."""
        return self._texts[name].substitute(values)

    def answering(self, question: str, choices: Sequence[str] = ()) -> str:
        """The one wording under which questions are answered, taught and scored. A question that
        says how it is to be answered gets no second instruction."""
        own = instructions(question)
        if not choices:
            instruction = self.fill("answer", question="").strip()  # An export's rows have it.
            bare = question.removesuffix(instruction).strip()
            return question if own else self.fill("answer", question=bare)
        options = "\n".join(
            f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, choices, strict=False)
        )
        if any("letter" in sentence for sentence in own):
            return f"{question}\n{options}"
        return self.fill("answer-choices", question=question, options=options)

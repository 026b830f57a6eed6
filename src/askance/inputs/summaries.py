"""A folder's summary.json, for the commands that come after the one that wrote it."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from askance.errors import UserError
from askance.results import QuestionSummary, Summary


def read_summary(folder: Path, kind: type[Summary | QuestionSummary]) -> dict[str, Any]:
    """Empty if there is none, as in a run that was stopped."""
    path = folder / "summary.json"
    try:
        TypeAdapter(kind).validate_python(found := json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise UserError(
            f"{path} is damaged ({cause}). Delete it, and repeat the command that made it."
        ) from None
    return dict(found)

"""The parts that a plain install leaves out."""

from importlib import import_module
from typing import Any

from askance.errors import UserError


def extra(module: str, needed_by: str) -> Any:
    """Import the module that the extra of the same name installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise UserError(
            f"{needed_by} needs the {module} extra: pip install 'askance[{module}]', or "
            f"pip install '.[{module}]' in a clone."
        ) from None

"""An adapter's folder, put into a network."""

import warnings
from pathlib import Path
from typing import Any

from askance.engines.embedded import hardware
from askance.engines.embedded.sources import damaged


def load_adapter(network: Any, folder: Path, trainable: bool = False) -> Any:
    """The peft model. peft has no error of its own for a config or weights that make no sense."""
    import peft  # A second to import, and `ask` has no use for it.

    try:
        with warnings.catch_warnings():
            # Or the layers that it lacks would quietly be the base model's.
            warnings.filterwarnings("error", "Found missing adapter keys")
            return peft.PeftModel.from_pretrained(network, folder, is_trainable=trainable)
    except Exception as error:
        if hardware.is_out_of_memory(error):
            raise
        raise damaged(f"The adapter {folder}", error) from None

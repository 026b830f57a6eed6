"""How a model's weights are stored, and the memory that they take once loaded."""

import math

import torch
from safetensors import safe_open

from askance.engines.embedded.sources import Source, read_json
from askance.errors import UserError


def is_fp8(source: Source) -> bool:
    """FP8 weights can be widened as they load. Other quantized ones are refused: they need further
    libraries or kernels from the hub, and cannot be trained or merged as plain ones are."""
    config = read_json(source.folder / "config.json")
    parts = config, config.get("text_config") or {}
    found = next(filter(None, (part.get("quantization_config") for part in parts)), None)
    if found and (method := found.get("quant_method", "method unnamed")) != "fp8":
        raise UserError(
            f"{source.name} has quantized weights ({method}), which askance does not load. Name "
            "the unquantized model, or serve this one and pass --server."
        )
    return bool(found)


def loaded_bytes(source: Source, dtype: torch.dtype | str) -> int:
    """From the files' headers. A `dtype` of "auto" leaves the weights as they are stored."""
    total = 0
    for path in source.folder.glob("model*.safetensors"):
        if isinstance(dtype, str):
            total += path.stat().st_size
            continue
        with safe_open(path, "numpy") as file:
            shapes = (part.get_shape() for part in map(file.get_slice, file.keys()))
            total += sum(map(math.prod, shapes)) * dtype.itemsize
    return total

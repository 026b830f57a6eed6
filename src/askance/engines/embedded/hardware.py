"""What this machine has, and the choices that follow from it."""

import ctypes
import gc
import itertools
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import torch

from askance.errors import UserError

SMALL_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
LARGE_MODEL = "Qwen/Qwen3-VL-4B-Instruct"
LARGE_MODEL_NEEDS = 20 * 2**30
"""9 GB of weights, and as much again for attention caches and training."""
PASSES_PER_TRIM = 16
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_passes = itertools.count(1)


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def best_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware computes in it, since emulating it is slower than float32.

    Never float16: its range is too narrow for these models' activations.
    """
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "cpu":
        has = torch.cpu.get_capabilities()
        native = any(has.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    else:
        native = device.type == "mps" and torch.backends.mps.is_macos_or_newer(14, 0)
    return torch.bfloat16 if native else torch.float32


def keep_freed_memory() -> None:
    """glibc hands each layer's activations back to the system, and the next faults them in anew."""
    if _GLIBC:
        trim_threshold, mmap_threshold = -1, -3
        _GLIBC.mallopt(trim_threshold, 2**30)
        _GLIBC.mallopt(mmap_threshold, 2**25)


def tidy_heap() -> None:
    """Call it before each pass. Tensors leave holes in the heap that glibc never fills again."""
    if _GLIBC and next(_passes) % PASSES_PER_TRIM == 0:
        _GLIBC.malloc_trim(0)


def release_memory() -> None:
    """Between asking and training, which each leave gigabytes that the other cannot reuse."""
    gc.collect()
    torch.cuda.empty_cache()
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def free_memory(device: torch.device) -> int:
    if device.type == "cuda":
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info(device)[0]
    return int(psutil.virtual_memory().available)


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has an error of its own for it. The CPU and Apple's GPU say it in words."""
    worded = isinstance(error, RuntimeError) and any(
        words in str(error) for words in ("allocate memory", "out of memory")
    )
    return worded or isinstance(error, torch.OutOfMemoryError | MemoryError)


@contextmanager
def within_memory(message: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise UserError(message) from None
        raise


def default_model() -> str:
    device = best_device()
    if device.type != "cuda":
        return SMALL_MODEL
    # Total memory, not free: the default must not change between a run and its resumption.
    room = torch.cuda.get_device_properties(device).total_memory
    holds = room >= LARGE_MODEL_NEEDS * best_dtype(device).itemsize // 2
    return LARGE_MODEL if holds else SMALL_MODEL

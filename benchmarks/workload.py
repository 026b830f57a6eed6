"""The model and photos that the two speed benchmarks share."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers

from askance.engines.embedded import hardware
from askance.engines.embedded.model import Model
from askance.engines.embedded.sources import Source, locate
from askance.images.find import images_under
from askance.images.views import View

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "examples")]

import demo_photos
import tiny

# Published sizes of the language model and the vision tower, on top of the tests' tiny configs.
REAL_SIZES: dict[str, tuple[str, dict[str, Any], dict[str, Any], list[int]]] = {
    "random-qwen2.5-vl-3b": (
        "qwen2_5_vl",
        {"hidden_size": 2048, "intermediate_size": 11008}
        | {"num_attention_heads": 16, "num_key_value_heads": 2},
        {"depth": 32, "hidden_size": 1280, "intermediate_size": 3420, "out_hidden_size": 2048}
        | {"fullatt_block_indexes": [7, 15, 23, 31]},
        [16, 24, 24],
    ),
    "random-qwen3-vl-4b": (
        "qwen3_vl",
        {"hidden_size": 2560, "intermediate_size": 9728}
        | {"num_attention_heads": 32, "num_key_value_heads": 8},
        {"depth": 24, "hidden_size": 1024, "intermediate_size": 4096, "out_hidden_size": 2560}
        | {"deepstack_visual_indexes": [5, 11, 17], "num_position_embeddings": 2304},
        [24, 20, 20],
    ),
}


def arguments(description: str | None, images: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", default=hardware.SMALL_MODEL, help=f"or {', '.join(REAL_SIZES)}")
    parser.add_argument("--photos", type=Path, help="by default, scikit-image's, enlarged")
    parser.add_argument("--images", type=int, default=images)
    return parser.parse_args()


def load(name: str, tokens: int | None = None) -> tuple[Model, Any]:
    """The same weights twice: as askance loads them, and as plain transformers does."""
    device = hardware.best_device()
    dtype, auto = hardware.best_dtype(device), transformers.AutoModelForImageTextToText
    if name not in REAL_SIZES:
        source = locate(name)
        stock = auto.from_pretrained(
            source.folder, dtype=dtype, device_map=device, use_kernels=False
        )
        return Model.load(source, tokens), stock

    family, text, vision, sections = REAL_SIZES[name]
    config, processor = tiny.FAMILIES[family]()
    values = config.to_dict()
    values["text_config"].pop("layer_types", None)
    values["text_config"] |= text | {"num_hidden_layers": 36, "head_dim": 128}
    values["text_config"] |= {"vocab_size": 151936, "initializer_range": 0.02}
    values["text_config"]["rope_parameters"] |= {"mrope_section": sections, "rope_theta": 1e6}
    values["vision_config"] |= vision | {"num_heads": 16, "initializer_range": 0.02}

    def build() -> Any:
        torch.manual_seed(0)
        with device:
            return auto.from_config(type(config).from_dict(values), dtype=dtype).eval()

    return Model.of(Source(name, Path(), name, None, None), build(), processor, tokens), build()


def photos(folder: Path | None, count: int) -> list[View]:
    """`count` different views, and one more to warm up on."""
    if folder is None:
        folder = demo_photos.save(Path(tempfile.mkdtemp()), longest_side=1600)
    paths = images_under(folder)
    return [
        View(paths[index % len(paths)], str(index)).crop((0.001 * (index // len(paths)), 0, 1, 1))
        for index in range(count + 1)
    ]


def turns(text: str, reply: str | None = None) -> list[dict[str, Any]]:
    asked = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": text}]}
    return [
        asked,
        *([{"role": "assistant", "content": [{"type": "text", "text": reply}]}] * bool(reply)),
    ]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - began, result


def describe(model: Model) -> str:
    name = torch.cpu.get_capabilities()["cpu_name"] + f", {torch.get_num_threads()} threads"
    if model.network.device.type == "cuda":
        name = torch.cuda.get_device_name()
    budget = f"{model.max_image_tokens} tokens an image"
    return f"{model.source.name}, {budget}, {model.network.dtype}, {name}"

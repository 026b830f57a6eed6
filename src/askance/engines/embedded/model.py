"""A loaded model: its network, its chat format, and the packed forward pass where that is sound."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from askance.engines.base import Prompt
from askance.engines.embedded import attention, cpu_kernels, hardware, windows
from askance.engines.embedded.adapters import load_adapter
from askance.engines.embedded.chat import Chat
from askance.engines.embedded.precision import is_fp8, loaded_bytes
from askance.engines.embedded.sources import Source, damaged
from askance.engines.embedded.tree import Piece, Stretch
from askance.engines.embedded.vision import Vision, holds_budget, pixels_in, set_pixel_budget
from askance.engines.hosts import TOKEN_PIXELS
from askance.errors import UserError
from askance.images.views import View

PACKED_FAMILIES = {"idefics3", "qwen2_5_vl", "qwen3_vl"}
"""Those whose packed logits, text, loss and gradients the tests hold to the stock model's."""


@dataclass(frozen=True)
class Model:
    source: Source
    network: Any
    """The transformers model, with the adapter's layers in it if the source is an adapter."""
    bare: Any
    """The network without an adapter."""
    chat: Chat
    max_image_tokens: int
    vision: Vision | None
    """None for a model that takes the plain path."""

    @classmethod
    def load(
        cls,
        source: Source,
        max_image_tokens: int | None = None,
        device: torch.device | None = None,
        dtype: torch.dtype | None = None,
    ) -> "Model":
        tokens = max_image_tokens or source.max_image_tokens
        if source.base:
            return cls.load(source.base, tokens, device, dtype).tuned(source)
        device = device or hardware.best_device()
        network = load_network(source, device, dtype or hardware.best_dtype(device))
        return cls.of(source, network, load_processor(source), tokens)

    @classmethod
    def of(cls, source: Source, network: Any, processor: Any, tokens: int | None) -> "Model":
        tokens = set_pixel_budget(processor, tokens)
        ends = network.generation_config.eos_token_id or []
        vocabulary = network.get_output_embeddings().out_features
        chat = Chat(processor, np.ravel(ends).tolist(), vocabulary)
        vision = None
        if _prepare(network):
            vision = Vision(network, processor, tokens, hardware.free_memory(network.device) // 8)
        return cls(source, network, network, chat, tokens, vision)

    def tuned(self, source: Source) -> "Model":
        """A model trained from this one. The frozen vision tower's cache is shared with it."""
        if source.base:
            network = load_adapter(self.twin(), source.folder).get_base_model()
            return replace(self, source=source, network=network)
        network = load_network(source, self.network.device, self.network.dtype)
        _prepare(network)
        return replace(self, source=source, network=network, bare=network)

    def twin(self) -> Any:
        """New modules around the same weights, to put an adapter in at no cost in memory."""
        return copy.deepcopy(self.bare, {id(weight): weight for weight in self.bare.parameters()})

    def pieces(
        self, text: str, views: Sequence[View], upcoming: Iterable[View] = ()
    ) -> list[Piece]:
        """Chat text as tokens, with each placeholder replaced by its encoded view."""
        assert self.vision is not None
        vision, remaining = self.vision, iter(views)
        return [
            vision.get(next(remaining), upcoming) if token == vision.image_token else token
            for token in self.chat.encode(text)
        ]

    def plain_inputs(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> Any:
        """The stock processor's padded batch. All prompts have views, or none has."""
        images = [[self._within_budget(view) for view in prompt.views] for prompt in prompts]
        start = self.chat.tokenizer.bos_token
        return self.chat.processor(
            text=list(texts),
            images=images if any(images) else None,
            add_special_tokens=not (start and texts[0].startswith(start)),
            padding=True,
            padding_side="left",
            return_tensors="pt",
        ).to(self.network.device, self.network.dtype)

    def _within_budget(self, view: View) -> Any:
        image = view.pixels(pixels_in(self.chat.processor, self.max_image_tokens))
        scale = (self.max_image_tokens * TOKEN_PIXELS / (image.width * image.height)) ** 0.5
        if scale >= 1 or holds_budget(self.chat.processor):
            return image
        return image.resize((max(1, int(image.width * scale)), max(1, int(image.height * scale))))

    def hidden_states(
        self,
        stretches: Sequence[Stretch],
        store: torch.Tensor | None = None,
        watches: Sequence[attention.Watch] = (),
    ) -> torch.Tensor:
        """One forward pass over the stretches laid end to end: (tokens, width)."""
        assert self.vision is not None
        decoder, device = self.network.get_decoder(), self.network.device
        if device.type == "cpu":
            hardware.tidy_heap()
        like, size = self.bare.get_output_embeddings().weight, sum(s.size for s in stretches)
        tokens, positions, in_image, features = _lay_out(
            stretches, attention.padded(size, like.dtype)
        )
        ids = torch.from_numpy(tokens).to(device)
        embeddings = decoder.get_input_embeddings()(ids)
        deeper = {}
        if features:
            is_image = torch.from_numpy(in_image).to(device) & (ids == self.vision.image_token)
            first, *rest = torch.cat(features, dim=1).to(embeddings.dtype)
            embeddings = embeddings.masked_scatter(is_image[:, None], first)
            if rest:
                deeper = {"visual_pos_masks": is_image[None], "deepstack_visual_embeds": rest}
        groups = decoder.config.num_attention_heads // decoder.config.num_key_value_heads
        axes = torch.from_numpy(positions).to(device)[:, None]
        hidden: torch.Tensor = decoder(
            inputs_embeds=embeddings[None],
            position_ids=axes if self.vision.gridded else axes[0],
            use_cache=False,
            layout=attention.Layout(stretches, store, groups, like, watches),
            **deeper,
        ).last_hidden_state[0]
        return hidden[:size]


def _lay_out(stretches: Sequence[Stretch], size: int) -> tuple[Any, Any, Any, list[torch.Tensor]]:
    tokens, positions = np.zeros(size, dtype=np.int64), np.zeros((3, size), dtype=np.int64)
    in_image = np.zeros(size, dtype=bool)  # A sampled token can be the placeholder too.
    features, row = [], 0
    for stretch in stretches:
        position = stretch.position
        for piece in stretch.pieces:
            if isinstance(piece, int):
                tokens[row], positions[:, row] = piece, position
                row, position = row + 1, position + 1
            else:
                rows = slice(row, row + len(piece.tokens))
                tokens[rows], positions[:, rows] = piece.tokens, piece.positions + position
                in_image[rows] = True
                features.append(piece.features)
                row, position = rows.stop, position + piece.span
    return tokens, positions, in_image, features


def load_processor(source: Source) -> Any:
    transformers.utils.logging.set_verbosity_error()
    folder = (source.base or source).folder
    try:
        processor = transformers.AutoProcessor.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UserError(f"The processor of {source.name} does not load: {cause}") from None
    if not hasattr(processor, "image_processor") or not processor.chat_template:
        raise UserError(
            f"{source.name} is not an image-text model with a chat template. "
            f"Try {hardware.SMALL_MODEL}."
        )
    return processor


def load_network(source: Source, device: torch.device, dtype: torch.dtype | str) -> Any:
    transformers.utils.logging.disable_progress_bar()
    # Left as they are, FP8 layers download their kernels from the hub.
    widen = {"quantization_config": transformers.FineGrainedFP8Config(dequantize=True)}
    try:
        needed, free = loaded_bytes(source, dtype), hardware.free_memory(device)
        too_large = (
            f"{source.name} does not fit in memory: its weights take {needed / 1e9:.1f} GB, and "
            f"{free / 1e9:.1f} GB are free ({device.type}). Free some, choose a smaller --model, "
            "or serve it elsewhere and pass --server."
        )
        if needed > free:  # On a CPU no error would come: the system kills the process.
            raise UserError(too_large)
        with hardware.within_memory(too_large):
            network = transformers.AutoModelForImageTextToText.from_pretrained(
                source.folder,
                dtype=dtype,
                device_map=device,
                trust_remote_code=False,
                use_kernels=False,  # Or on a GPU it downloads code from the hub and runs it.
                **(widen if is_fp8(source) else {}),
            )
    except SafetensorError as error:
        raise damaged(f"A weights file of {source.name}", error) from None
    except (ValueError, OSError) as error:
        raise UserError(
            f"{source.name} is not an image-text model that transformers can load "
            f"({str(error).splitlines()[0]}). Try {hardware.SMALL_MODEL}."
        ) from None
    network.name_or_path = source.name  # An adapter records this as its base.
    return network


def _prepare(network: Any) -> bool:
    """Freeze the network, and give it tree attention if it can take it; say whether it did."""
    network.eval().requires_grad_(False)
    text = network.config.get_text_config()
    full = set(getattr(text, "layer_types", None) or []) <= {"full_attention"}
    windowed = getattr(text, "sliding_window", None)
    packed = network.config.model_type in PACKED_FAMILIES and full and not windowed
    cpu_kernels.speed_up(network, packed)
    if packed:
        network.get_decoder().config._attn_implementation = attention.NAME
        if hasattr(network.model, "visual"):
            network.model.visual.config._attn_implementation = windows.NAME
    return packed

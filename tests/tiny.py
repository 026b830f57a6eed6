"""Random-weight models of the real architectures, small enough to run in milliseconds."""

import numpy as np
import tokenizers
import torch
import transformers as tf
from PIL import Image

SMOL_TEMPLATE = (
    "<|im_start|>{% for m in messages %}{{ m.role | capitalize }}"
    "{{ ':' if m.content[0].type == 'image' else ': ' }}"
    "{% for p in m.content %}{{ '<image>' if p.type == 'image' else p.text }}{% endfor %}"
    "{{ '<end_of_utterance>\n' }}{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)
CHATML_TEMPLATE = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' }}{% for p in m.content %}"
    "{{ 'IMAGE' if p.type == 'image' else p.text }}{% endfor %}{{ '<|im_end|>\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
QWEN_IMAGE = "<|vision_start|><|image_pad|><|vision_end|>"
SPECIAL = [
    *("<pad>", "<|im_start|>", "<|im_end|>", "<end_of_utterance>", "<image>", "<global-img>"),
    *("<fake_token_around_image>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>"),
    "<|video_pad|>",
    *(f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)),
]
WORDS = "yes no left right top bottom A B C D what is the colour of there a in image"
TEXT = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.2,  # Large enough for the image and positions to change the output.
    "pad_token_id": 0,
    "bos_token_id": None,
}
CLIP = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
CLIP |= {"num_attention_heads": 2, "image_size": 32, "patch_size": 8}


def make_tokenizer(end):
    bpe = tokenizers.Tokenizer(tokenizers.models.BPE())
    bpe.pre_tokenizer = tokenizers.pre_tokenizers.Sequence(
        [
            tokenizers.pre_tokenizers.Digits(individual_digits=True),
            tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False),
        ]
    )
    bpe.decoder = tokenizers.decoders.ByteLevel()
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(
        special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    words = [*WORDS.split(), *WORDS.title().split()]
    bpe.train_from_iterator([space + word for word in words for space in ("", " ")], trainer)
    return tf.PreTrainedTokenizerFast(tokenizer_object=bpe, eos_token=end, pad_token="<pad>")


def idefics3():
    tokenizer = make_tokenizer("<end_of_utterance>")
    images = tf.Idefics3ImageProcessor(max_image_size={"longest_edge": 32})
    processor = tf.Idefics3Processor(images, tokenizer, 4, chat_template=SMOL_TEMPLATE)
    config = tf.Idefics3Config(
        text_config={"model_type": "llama", "vocab_size": len(tokenizer), **TEXT},
        vision_config=CLIP,
        scale_factor=2,
        image_token_id=SPECIAL.index("<image>"),
        pad_token_id=0,
    )
    return config, processor


def qwen_processor(kind, video, patch, tokenizer):
    template = CHATML_TEMPLATE.replace("IMAGE", QWEN_IMAGE)
    images = tf.Qwen2VLImageProcessor(patch_size=patch)
    return kind(images, tokenizer, video(), chat_template=template)


def qwen_config(kind, tokenizer, rope, vision):
    rope = {"rope_type": "default", "rope_theta": 100.0, **rope}
    return kind(
        text_config={"vocab_size": len(tokenizer), "head_dim": 16, "rope_parameters": rope, **TEXT},
        vision_config={"depth": 3, "hidden_size": 32, "intermediate_size": 48, "num_heads": 2}
        | {"out_hidden_size": 64, "initializer_range": 0.2, **vision},
        image_token_id=SPECIAL.index("<|image_pad|>"),
        video_token_id=SPECIAL.index("<|video_pad|>"),
        vision_start_token_id=SPECIAL.index("<|vision_start|>"),
        vision_end_token_id=SPECIAL.index("<|vision_end|>"),
    )


def qwen2_5_vl():
    tokenizer = make_tokenizer("<|im_end|>")
    rope, vision = {"mrope_section": [2, 3, 3]}, {"fullatt_block_indexes": [1]}
    return (
        qwen_config(tf.Qwen2_5_VLConfig, tokenizer, rope, vision),
        qwen_processor(tf.Qwen2_5_VLProcessor, tf.Qwen2VLVideoProcessor, 14, tokenizer),
    )


def qwen3_vl():
    tokenizer = make_tokenizer("<|im_end|>")
    rope = {"mrope_section": [4, 2, 2], "mrope_interleaved": True}
    vision = {"deepstack_visual_indexes": [0, 1], "num_position_embeddings": 64}
    return (
        qwen_config(tf.Qwen3VLConfig, tokenizer, rope, vision),
        qwen_processor(tf.Qwen3VLProcessor, tf.Qwen3VLVideoProcessor, 16, tokenizer),
    )


def llava():
    """A family that has no packed path."""
    tokenizer = make_tokenizer("<|im_end|>")
    images = tf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    processor = tf.LlavaProcessor(
        images,
        tokenizer,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=CHATML_TEMPLATE.replace("IMAGE", "<image>"),
    )
    config = tf.LlavaConfig(
        text_config={"model_type": "llama", "vocab_size": len(tokenizer), **TEXT},
        vision_config={"model_type": "clip_vision_model", **CLIP},
        image_token_index=SPECIAL.index("<image>"),
    )
    return config, processor


PACKED = ["idefics3", "qwen2_5_vl", "qwen3_vl"]
FAMILIES = {family.__name__: family for family in (idefics3, qwen2_5_vl, qwen3_vl, llava)}


def save_model(family, folder, seed=0):
    config, processor = FAMILIES[family]()
    torch.manual_seed(seed)
    network = tf.AutoModelForImageTextToText.from_config(config)
    network.bfloat16().float()  # Published weights have 16 bits, which a CPU kernel makes use of.
    network.generation_config.eos_token_id = processor.tokenizer.eos_token_id
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def save_images(folder, count, start=0):
    """Blotches of colour, each file a different picture and a different size."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{index:03}.png" for index in range(start, start + count)]
    for index, path in enumerate(paths, start):
        blotches = np.random.default_rng(index).integers(0, 256, (9, 9, 3), dtype=np.uint8)
        Image.fromarray(blotches).resize((96 + 24 * (index % 4), 112)).save(path)
    return paths


def stock_inputs(processor, prompt, reply=None):
    """A request as a user of plain transformers would build it."""
    parts = [*({"type": "image"} for _ in prompt.views), {"type": "text", "text": prompt.text}]
    turns = [{"role": "user", "content": parts}]
    if reply is not None:
        turns.append({"role": "assistant", "content": [{"type": "text", "text": reply}]})
    text = processor.apply_chat_template(turns, add_generation_prompt=reply is None)
    images = [view.pixels() for view in prompt.views]
    return processor(text=[text], images=[images] if images else None, return_tensors="pt")


def save_turned(path, orientation):
    """A photo as a camera stores it, with its location. Upright, it is wide and dark top left."""
    image, exif, turn = Image.new("RGB", (96, 48), "white"), Image.Exif(), Image.Transpose
    image.paste("black", (0, 0, 32, 24))
    undo = {2: turn.FLIP_LEFT_RIGHT, 3: turn.ROTATE_180, 4: turn.FLIP_TOP_BOTTOM}
    undo |= {5: turn.TRANSPOSE, 6: turn.ROTATE_90, 7: turn.TRANSVERSE, 8: turn.ROTATE_270}
    exif[0x0112], exif[0x8825] = orientation, {1: "N", 2: (48.0, 51.0, 30.0)}
    stored = image.transpose(undo[orientation]) if orientation > 1 else image
    stored.save(path, exif=exif.tobytes())
    return path


def is_upright(image):
    return image.size == (96, 48) and image.getpixel((9, 9))[0] < 40 < image.getpixel((9, 40))[0]

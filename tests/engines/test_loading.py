"""Models that think, are quantized, too large or damaged."""

import asyncio
import json
import math
import shutil

import pytest
import tiny
import torch
import transformers
from safetensors.torch import load_file, save_file

import askance
from askance.engines.base import Prompt, Sampling
from askance.engines.embedded import hardware
from askance.engines.embedded.chat import Chat
from askance.engines.embedded.engine import EmbeddedEngine
from askance.engines.embedded.local import Local
from askance.engines.embedded.model import Model
from askance.engines.embedded.sources import locate, read_card
from askance.training import loop

TURNS = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' }}"
    "{{ '<think>\n\n</think>\n\n' if m.role == 'assistant' }}{{ m.content[-1].text }}"
    "{{ '<|im_end|>\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}CUE{% endif %}"
)


@pytest.fixture(scope="module")
def qa(tmp_path_factory, views):
    rows = [{"image": str(v.path), "question": "what is there", "answer": "top"} for v in views]
    (file := tmp_path_factory.mktemp("qa") / "qa.jsonl").write_text(
        "\n".join(map(json.dumps, rows))
    )
    return file


@pytest.fixture(scope="module")
def trained(qa, tmp_path_factory, model_folder):
    return askance.train(qa, tmp_path_factory.mktemp("adapter"), model=model_folder("idefics3"))


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    "cue",
    [
        "{{ '<think>\n\n</think>\n\n' if enable_thinking is false else '<think>\n' }}",
        "{{ '<think>\n\n</think>\n\n' if enable_thinking is false }}",
        "{{ '<think>\n' }}",
    ],
)
def test_a_template_that_thinks_by_default_is_asked_and_taught_without(cue):
    _, processor = tiny.qwen3_vl()
    processor.chat_template = TURNS.replace("CUE", cue)
    chat = Chat(processor, [], len(processor.tokenizer))
    assert chat.prompt(Prompt("what")).endswith("assistant\n<think>\n\n</think>\n\n")
    assert chat.decode(chat.target("left")) == "left"


@pytest.mark.parametrize("method", ["awq", "gptq", "bitsandbytes", "compressed-tensors", "mxfp4"])
def test_quantized_weights_are_refused_before_any_work(method, model_folder, qa, tmp_path):
    folder = shutil.copytree(model_folder("qwen3_vl"), tmp_path / "model")
    edit(folder / "config.json", quantization_config={"quant_method": method})
    with pytest.raises(askance.UserError, match=rf"quantized weights \({method}\).*--server"):
        askance.eval_answers(qa, tmp_path / "out", model=folder)
    assert not (tmp_path / "out").exists()


def test_fp8_weights_are_widened_even_where_a_gpu_could_run_them(
    model_folder, tmp_path, monkeypatch
):
    folder = shutil.copytree(model_folder("qwen3_vl"), tmp_path / "model")
    stored = load_file(folder / "model.safetensors")
    for name in [name for name in stored if name.endswith("_proj.weight")]:
        stored[f"{name}_scale_inv"] = torch.full([size // 16 for size in stored[name].shape], 0.5)
        stored[name] = (stored[name] * 2).to(torch.float8_e4m3fn)
    save_file(stored, folder / "model.safetensors")
    config = {"quant_method": "fp8", "weight_block_size": [16, 16]}
    config["modules_to_not_convert"] = ["model.visual", "lm_head"]
    edit(folder / "config.json", quantization_config=config)
    # Without a GPU, this is where transformers would decide to widen them itself.
    quantizer = transformers.quantizers.quantizer_finegrained_fp8.FineGrainedFP8HfQuantizer
    monkeypatch.setattr(quantizer, "validate_environment", lambda *_, **__: None)
    model = Model.load(locate(folder), 24, torch.device("cpu"), torch.float32)
    assert not any("FP8" in type(module).__name__ for module in model.network.modules())
    assert torch.equal(model.network.state_dict()[name], stored[name].float() / 2)
    assert not hasattr(model.network.config, "quantization_config")
    assert asyncio.run(EmbeddedEngine(model).generate(Prompt("what"), Sampling(3))).text


def test_a_model_that_is_larger_than_the_memory_is_named(small, monkeypatch):
    monkeypatch.setattr(hardware, "free_memory", lambda device: 1000)
    with pytest.raises(askance.UserError, match="does not fit in memory"):
        Local(small["model"], None).model()


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError(), MemoryError(), RuntimeError("CPUAllocator: can't allocate memory")],
)
def test_memory_that_runs_out_in_loading_or_training_is_named(
    error, small, qa, tmp_path, monkeypatch
):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(loop, "partial_losses", fail)
    with pytest.raises(askance.UserError, match="Training ran out of memory"):
        askance.train(qa, tmp_path / "out", **small)
    monkeypatch.setattr(transformers.AutoModelForImageTextToText, "from_pretrained", fail)
    with pytest.raises(askance.UserError, match="does not fit in memory"):
        Local(small["model"], None).model()


@pytest.mark.parametrize("family", ["idefics3", "llava"])
def test_nan_logits_give_no_reply_and_no_choice(family, model_folder, views):
    model = Model.load(locate(model_folder(family)))
    model.network.get_decoder().norm.weight[0] = math.nan
    prompt = Prompt("what", (views[0],))
    for ask in (lambda e: e.generate(prompt, Sampling(3)), lambda e: e.choose(prompt, "AB")):
        with pytest.raises(askance.UserError, match="gives NaN"):
            asyncio.run(ask(EmbeddedEngine(model)))


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def drop_a_tensor(path):
    save_file(dict(list(load_file(path).items())[1:]), path)


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("adapter_model.safetensors", halve),
        ("adapter_model.safetensors", drop_a_tensor),
        ("adapter_config.json", halve),
        ("adapter_config.json", lambda path: path.write_text("{}")),
        ("adapter_config.json", lambda path: edit(path, r=3)),
        ("adapter_config.json", lambda path: edit(path, peft_type="LORE")),
        ("askance.json", halve),
        ("askance.json", lambda path: path.write_bytes(b"\xff\x00\xfe")),
        ("askance.json", lambda path: path.write_text("[]")),
        ("askance.json", lambda path: edit(path, max_image_tokens="many")),
        ("askance.json", lambda path: edit(path, trained_from=3)),
    ],
)
def test_a_damaged_model_folder_is_named_in_one_line(file, damage, trained, qa, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model")
    damage(folder / file)
    for command in (askance.eval_answers, askance.train):
        with pytest.raises(askance.UserError, match="is damaged") as raised:
            command(qa, tmp_path / command.__name__, model=folder)
        assert str(folder) in str(raised.value) and "\n" not in str(raised.value)


def test_a_folder_without_a_card_has_an_empty_one(tmp_path):
    assert read_card(tmp_path) == {}


def flip(path):
    data = bytearray(path.read_bytes())
    middle = slice(len(data) // 2, len(data) // 2 + 256)
    data[middle] = bytes(byte ^ 1 for byte in data[middle])
    path.write_bytes(data)


@pytest.mark.parametrize("damage", [halve, flip, lambda path: torch.save({}, path)])
def test_a_damaged_checkpoint_is_named_and_can_be_deleted(damage, qa, small, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.weights, "save", interrupt)
        askance.train(qa, tmp_path / "out", **small)
    damage(checkpoint := tmp_path / "out" / loop.CHECKPOINT)
    with pytest.raises(askance.UserError, match=r"checkpoint\.pt is damaged .*Delete it"):
        askance.train(qa, tmp_path / "out", **small)
    checkpoint.unlink()
    assert read_card(askance.train(qa, tmp_path / "out", **small))["steps"]

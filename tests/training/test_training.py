import json
import subprocess
import sys

import peft
import pytest
import tiny
import torch
import transformers
from exact import Exact

import askance
from askance.engines.base import Prompt
from askance.engines.embedded.model import Model
from askance.engines.embedded.sources import locate, read_card
from askance.inputs.pairs import Pair
from askance.prompts import Prompts
from askance.settings import Training, resolve
from askance.training import loop, weights
from askance.training.examples import to_batches, to_examples
from askance.training.loss import _packed, partial_losses


def examples_of(views, formats="both", question="what is there"):
    asked = [(question, "left"), ("is there a top", "yes"), ("what is the colour", "no 7")]
    return to_examples([Pair(view, *pair) for view in views for pair in asked], formats, Prompts())


@pytest.fixture
def qa(tmp_path, views):
    rows = [{"image": str(v.path), "question": "what is there", "answer": "top"} for v in views]
    (tmp_path / "qa.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "qa.jsonl"


def tensors(folder):
    from safetensors.torch import load_file

    return load_file(next(folder.glob("*.safetensors")))


@pytest.mark.parametrize("free", [2**40, 0], ids=["keeping activations", "recomputing them"])
@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_loss_and_gradients_equal_the_stock_models(
    family, free, load_both, views, device, monkeypatch
):
    ours, stock = load_both(family)
    student, _ = weights.trainable(ours, Training(tuning="full"))
    monkeypatch.setattr(weights.hardware, "free_memory", lambda device: free)
    weights.fit_in_memory(student)
    assert student.network.is_activation_checkpointing == (not free)
    # Long enough to take more than one forward pass.
    batch = examples_of(views[:3], question="what is the colour " * 30)
    parts = [(part.backward(), part.item())[1] for part in partial_losses(student, batch, "tokens")]
    assert len(parts) > 1

    total, count = 0, 0
    for example in batch:
        processor = ours.chat.processor
        start = tiny.stock_inputs(processor, example.prompt)["input_ids"].shape[1]
        inputs = tiny.stock_inputs(processor, example.prompt, example.target).to(device)
        labels = inputs["input_ids"].clone()
        labels[:, :start] = labels[:, -1] = -100  # The last token is the template's line break.
        targets = int((labels >= 0).sum())
        total, count = total + stock(**inputs, labels=labels).loss * targets, count + targets
    (total / count).backward()
    assert sum(parts) == pytest.approx(total.item() / count, rel=1e-5)
    expected = dict(stock.named_parameters())
    trained = {name: p for name, p in student.network.named_parameters() if p.requires_grad}
    assert len(trained) > 20 and not any("vis" in name for name in trained)
    for name, weight in trained.items():
        torch.testing.assert_close(weight.grad, expected[name].grad, atol=2e-5, rtol=1e-3)


@pytest.mark.parametrize("family", tiny.PACKED)
def test_only_the_target_and_its_end_token_carry_loss(family, load_both, views):
    model, _ = load_both(family)
    batch = to_examples([Pair(views[0], "is <image> there", "yes")], "both", Prompts())
    [(logits, labels)] = _packed(model, batch, [model.chat.target(e.target) for e in batch])
    gap, end = model.chat.gap, model.chat.tokenizer.eos_token
    expected = f"{gap}is < image> there\nAnswer: yes{end}{gap}yes{end}"
    assert model.chat.tokenizer.decode(labels) == expected and len(logits) == len(labels)


def test_the_papers_batch_is_two_examples_and_each_format_can_stand_alone(views):
    training = resolve({"recipe": "paper"}).training()
    assert (training.learning_rate, training.warmup, training.epochs) == (2e-5, 0.1, 1)
    both = examples_of(views)
    batches = to_batches(both, training)
    assert {len(batch) for batch in batches} == {2} and sum(map(len, batches)) == len(both) == 24
    assert {*examples_of(views, "asking"), *examples_of(views, "answering")} == set(both)
    assert not any("what" in example.prompt.text for example in examples_of(views, "asking"))


@pytest.mark.parametrize("tuning", ["lora", "full"])
@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_result_has_learnt_and_loads_in_plain_transformers(
    family, tuning, model_folder, qa, views, tmp_path
):
    options = {"tuning": tuning, "epochs": 25, "learning_rate": 5e-3, "formats": "answering"}
    out = askance.train(
        qa, tmp_path / "out", model=model_folder(family), max_image_tokens=24, **options
    )
    network = transformers.AutoModelForImageTextToText.from_pretrained(out)
    processor = transformers.AutoProcessor.from_pretrained(out)
    inputs = tiny.stock_inputs(processor, Prompt(Prompts().answering("what is there"), (views[0],)))
    reply = network.generate(**inputs, max_new_tokens=4)[0, inputs["input_ids"].shape[1] :]
    assert processor.decode(reply, skip_special_tokens=True).strip() == "top"
    assert (inputs["input_ids"] == network.config.image_token_id).sum() <= 24
    assert Model.load(locate(out)).max_image_tokens == 24


def test_a_merged_model_answers_as_the_adapter_does_offline_in_a_new_process(
    model_folder, qa, views, tmp_path, monkeypatch
):
    base = model_folder("qwen3_vl")
    out = askance.train(qa, tmp_path / "out", model=base, learning_rate=1e-2, max_image_tokens=24)
    assert not any("visual" in name for name in tensors(out))
    stock = transformers.AutoModelForImageTextToText.from_pretrained(base)
    processor = transformers.AutoProcessor.from_pretrained(out)
    inputs = tiny.stock_inputs(processor, Prompt("what is there", (views[0],)))
    before = stock(**inputs).logits
    adapted = peft.PeftModel.from_pretrained(stock, out)
    expected = adapted(**inputs).logits
    assert not torch.allclose(before, expected, atol=1e-2)
    torch.save((dict(inputs), expected), tmp_path / "expected.pt")
    script = (
        "import sys, peft, torch, transformers as t; out, saved = sys.argv[1:]\n"
        "base = t.AutoModelForImageTextToText.from_pretrained("
        "peft.PeftConfig.from_pretrained(out).base_model_name_or_path)\n"
        "merged = peft.PeftModel.from_pretrained(base, out).merge_and_unload()\n"
        "assert t.AutoProcessor.from_pretrained(out).chat_template\n"
        "inputs, expected = torch.load(saved)\n"
        "torch.testing.assert_close(merged(**inputs).logits, expected, atol=1e-3, rtol=1e-3)"
    )
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    subprocess.run([sys.executable, "-c", script, out, tmp_path / "expected.pt"], check=True)


@pytest.mark.parametrize("tuning", ["lora", "full"])
def test_training_leaves_m0_as_it_was_and_goes_on_from_the_last_model(
    tuning, load_both, views, tmp_path
):
    base, _ = load_both("idefics3")
    before = {name: weight.clone() for name, weight in base.network.state_dict().items()}
    training = Training(tuning=tuning, learning_rate=3e-3, epochs=6, batch_size=64)
    loop.fit(base, examples_of(views), training, tmp_path / "1", {})
    tuned = base.tuned(locate(tmp_path / "1", base.source))
    loop.fit(tuned, examples_of(views), training, tmp_path / "2", {})
    first, second = (read_card(tmp_path / name)["loss"] for name in "12")
    assert second["first"] < first["last"] < first["first"]
    torch.testing.assert_close(base.network.state_dict(), before, atol=0, rtol=0)


def test_training_killed_midway_goes_on_to_the_same_weights(
    model_folder, qa, tmp_path, monkeypatch
):
    options = {"model": model_folder("idefics3"), "epochs": 6, "learning_rate": 1e-3}
    whole = askance.train(qa, tmp_path / "whole", **options)
    steps = []

    def dying(model, batch, *how):
        steps.append(batch)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return partial_losses(model, batch, *how)

    monkeypatch.setattr(loop, "partial_losses", dying)
    monkeypatch.setattr(loop, "WORK_PER_SAVE", 0)
    with pytest.raises(KeyboardInterrupt):
        askance.train(qa, tmp_path / "killed", **options)
    for _ in range(2):
        askance.train(qa, tmp_path / "killed", **options)
    assert len(steps) == 6 + 1
    torch.testing.assert_close(tensors(tmp_path / "killed"), tensors(whole), atol=2e-4, rtol=0)
    with pytest.raises(askance.UserError, match="epochs was 6 and is now 7"):
        askance.train(qa, tmp_path / "killed", **options | {"epochs": 7})


def test_weighted_by_examples_a_short_answer_counts_as_much_as_a_long_question(load_both, views):
    model, batch = load_both("idefics3")[0], examples_of(views[:1])
    alone = [sum(partial_losses(model, [example], "tokens")) for example in batch]
    assert sum(partial_losses(model, batch, "examples")).item() == pytest.approx(
        sum(alone).item() / 6, rel=1e-4
    )


def test_two_processes_make_the_same_updates_as_one(model_folder, qa, tmp_path, monkeypatch):
    monkeypatch.setattr("askance.commands.train.Local", Exact)
    # Eight examples in threes: a batch splits unevenly, and the last is smaller.
    (tmp_path / "config").write_text("batch_size = 3\nweighting = 'tokens'")
    options = {"model": model_folder("idefics3"), "config": tmp_path / "config", "epochs": 2}
    one, two = (askance.train(qa, tmp_path / str(n), processes=n, **options) for n in (1, 2))
    assert read_card(two)["work"] == read_card(one)["work"]
    assert read_card(two)["loss"] == pytest.approx(read_card(one)["loss"], rel=1e-5)
    learned = [
        torch.cat([w.flatten() for n, w in sorted(tensors(out).items()) if "lora_B" in n])
        for out in (one, two)
    ]
    assert (learned[0] - learned[1]).norm() < 0.005 * learned[0].norm()
    with pytest.raises(askance.UserError, match=r"cannot share batches of 3|machine has"):
        askance.train(qa, tmp_path / "4", processes=4, **options)

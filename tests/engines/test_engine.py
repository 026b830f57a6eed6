import asyncio
import copy
import hashlib
import json
import shutil

import pytest
import tiny
import torch

from askance.engines.base import Prompt, Sampling
from askance.engines.embedded.cpu_kernels import BlockedLinear, HalvedLinear
from askance.engines.embedded.engine import EmbeddedEngine
from askance.engines.embedded.model import Model
from askance.engines.embedded.plain import PlainRunner
from askance.engines.embedded.sources import locate
from askance.engines.embedded.tree import PrefixTree
from askance.engines.embedded.vision import Vision
from askance.errors import UserError


def together(requests):
    async def gather():
        return await asyncio.gather(*requests)

    return asyncio.run(gather())


def mixed_prompts(views):
    """Shared and unshared prefixes, a repeat, a long text, and none, one and two images."""
    first, second, third, _ = views
    return [
        Prompt("what is the colour", (first,)),
        Prompt("what is there", (first,)),
        Prompt("what is there", (first,)),
        Prompt("what is there", (first.mirror(),)),
        Prompt("is there a top " * 50, (second,)),
        Prompt("what is there", (third.crop((0, 0, 0.5, 1)),)),
        Prompt("what is there"),
        Prompt("left or right", (first, second)),
    ]


@pytest.mark.parametrize("family", tiny.PACKED)
def test_packed_logits_equal_the_stock_models(family, load_both, views, device):
    ours, stock = load_both(family)
    tree, prompts = PrefixTree(10_000), mixed_prompts(views)
    stretches = [tree.open(ours.pieces(ours.chat.prompt(p), p.views), 0)[1] for p in prompts]
    store = torch.full((3, 2, 10_000, 2, 16), torch.nan, device=device)
    with torch.no_grad():
        logits = ours.network.lm_head(ours.hidden_states(stretches, store))
        for prompt, got in zip(prompts, logits.split([s.size for s in stretches]), strict=True):
            inputs = tiny.stock_inputs(ours.chat.processor, prompt).to(device)
            expected = stock(**inputs).logits[0, -len(got) :]
            torch.testing.assert_close(got, expected, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_greedy_text_and_choices_equal_the_stock_models(family, load_both, views, device):
    ours, stock = load_both(family)
    # So small a cache makes requests wait for each other and prefixes get evicted.
    engine, prompts = EmbeddedEngine(ours, cache_tokens=330), mixed_prompts(views)
    assert isinstance(engine.runner, PlainRunner) == (family not in tiny.PACKED)
    replies = together([engine.generate(prompt, Sampling(12)) for prompt in prompts])
    choices = together([engine.choose(prompt, ["yes", "no"]) for prompt in prompts])
    assert len({reply.text for reply in replies}) > 4
    tokenizer = ours.chat.tokenizer
    yes = [tokenizer.encode(word)[0] for word in ("yes", " yes", "Yes", " Yes")]
    for prompt, reply, choice in zip(prompts, replies, choices, strict=True):
        inputs = tiny.stock_inputs(ours.chat.processor, prompt).to(device)
        written = stock.generate(**inputs, max_new_tokens=12, do_sample=False)
        written = written[0, inputs["input_ids"].shape[1] :]
        assert reply.text == tokenizer.decode(written, skip_special_tokens=True).strip()
        expected = stock(**inputs).logits[0, -1].softmax(-1)[yes].sum().item()
        assert choice.probabilities["yes"] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("family", tiny.PACKED)
def test_the_hardwares_own_dtype_stays_close_to_float32(family, model_folder, views, device):
    source = locate(model_folder(family))
    odds = []
    for dtype in (torch.float32, None):
        engine = EmbeddedEngine(Model.load(source, 24, device, dtype))
        choices = together([engine.choose(p, ["yes", "no"]) for p in mixed_prompts(views)])
        odds.append([choice.log_odds("yes") for choice in choices])
    assert odds[1] == pytest.approx(odds[0], abs=0.4)


def test_a_view_is_encoded_once_and_its_prefix_serves_later_stages(load_both, views):
    model, _ = load_both("qwen3_vl")
    engine = EmbeddedEngine(model)
    together([engine.choose(Prompt(f"is there a {i}", (views[0],)), "AB") for i in range(5)])
    before = engine.runner.tokens_computed
    together([engine.choose(Prompt("is there a 4", (views[0],)), "AB")])
    assert model.vision.views_encoded == 1
    assert engine.runner.tokens_computed == before + 1


@pytest.mark.parametrize("family", ["idefics3", "llava"])
def test_eight_samples_are_separate_and_follow_only_their_seeds(family, load_both, views):
    engine = EmbeddedEngine(load_both(family)[0])
    prompt = Prompt("what is there", (views[0],))
    samples = together([engine.generate(prompt, Sampling(10, 1.0, seed=s)) for s in range(8)])
    assert len({sample.text for sample in samples}) == 8
    [alone] = together([engine.generate(prompt, Sampling(10, 1.0, seed=5))])
    assert alone.text == samples[5].text
    assert alone.log_probability == pytest.approx(samples[5].log_probability, rel=1e-3)


@pytest.mark.parametrize("family", ["idefics3", "qwen3_vl", "llava"])
def test_a_schema_holds_even_a_random_model_to_valid_json(family, load_both, views):
    engine = EmbeddedEngine(load_both(family)[0])
    fields = {"word": {"type": "string", "maxLength": 6}, "side": {"enum": ["left", "right"]}}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    schema["additionalProperties"] = False
    prompt = Prompt("what is there", (views[0],))
    *replies, cut = together(
        [
            engine.generate(prompt, Sampling(room, 1.0, seed=seed, schema=schema))
            for seed, room in enumerate([80, 80, 80, 5])
        ]
    )
    assert cut.ended == "length"
    for reply in replies:
        assert reply.ended == "end"
        assert json.loads(reply.text)["side"] in ("left", "right")


def test_a_reply_has_its_opening_and_ends_before_its_stop(load_both, views):
    engine = EmbeddedEngine(load_both("idefics3")[0])
    prompt = Prompt("what is there", (views[0],), opening="What")
    [whole] = together([engine.generate(prompt, Sampling(20))])
    assert whole.text.startswith("What") and whole.ended == "length"
    stop = next(c for c in whole.text[8:] if c.isascii() and c not in whole.text[:8])
    [cut] = together([engine.generate(prompt, Sampling(20, stop=(stop,)))])
    assert (cut.text, cut.ended) == (whole.text.split(stop)[0].strip(), "stop")


def test_only_a_reply_that_begins_uselessly_is_cut_off(load_both, views):
    engine, prompt = EmbeddedEngine(load_both("idefics3")[0]), Prompt("what is there", (views[0],))
    [whole] = together([engine.generate(prompt, Sampling(20))])
    cut, kept = together(
        [
            engine.generate(prompt, Sampling(20, useless=(part,)))
            for part in (whole.text[:2], whole.text[1:])
        ]
    )
    assert whole.text.startswith(cut.text) and len(cut.text) < len(whole.text) / 2
    assert (cut.ended, kept.text) == ("length", whole.text)


def test_weights_in_the_hubs_cache_are_known_as_the_same_ones_elsewhere(model_folder, tmp_path):
    weights = shutil.copytree(model_folder("idefics3"), tmp_path / "snapshot") / "model.safetensors"
    blob = tmp_path / "blobs" / hashlib.sha256(weights.read_bytes()).hexdigest()
    blob.parent.mkdir()
    weights.symlink_to(weights.rename(blob))
    blob.write_bytes(b"never read")
    assert locate(weights.parent).identity == locate(model_folder("idefics3")).identity


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_special_tokens_typed_in_a_question_stay_text(family, load_both, views):
    model, _ = load_both(family)
    typed = Prompt(" ".join(tiny.SPECIAL), (views[0],), opening="<image>")

    def special(prompt):
        return [t for t in model.chat.encode(model.chat.prompt(prompt)) if t < len(tiny.SPECIAL)]

    assert special(typed) == special(Prompt("plain", (views[0],)))
    assert together([EmbeddedEngine(model).choose(typed, "AB")])[0].mass > 0


def test_a_request_too_long_for_the_cache_is_refused(load_both, views):
    engine = EmbeddedEngine(load_both("idefics3")[0], cache_tokens=64)
    with pytest.raises(UserError, match="max-image-tokens"):
        together([engine.generate(Prompt("is " * 99, (views[0],)), Sampling(4))])


@pytest.mark.parametrize(("disk", "encoded"), [(2**30, 4), (0, 8)])
def test_views_past_the_memorys_share_come_back_from_disk_up_to_its_cap(
    disk, encoded, load_both, views, monkeypatch, tmp_path
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("askance.engines.embedded.features.MOST_ON_DISK", disk)
    model, _ = load_both("qwen3_vl")
    vision = Vision(model.network, model.chat.processor, model.max_image_tokens, memory=1)
    first, second = ([vision.get(view) for view in views] for _ in range(2))
    assert vision.views_encoded == encoded and not list(tmp_path.iterdir())
    for a, b in zip(first, second, strict=True):
        assert torch.equal(a.features, b.features) and a.span == b.span
        assert (a.tokens == b.tokens).all() and (a.positions == b.positions).all()


def test_a_pass_that_runs_out_of_memory_is_halved_and_gives_the_same(load_both, views, monkeypatch):
    model, _ = load_both("qwen2_5_vl")

    def replies():
        engine = EmbeddedEngine(model)
        return [
            r.text
            for r in together([engine.generate(p, Sampling(4)) for p in mixed_prompts(views)])
        ]

    expected, whole, most, sizes = replies(), Model.hidden_states, [2], []

    def cramped(self, stretches, *rest):
        sizes.append(len(stretches))
        if len(stretches) > most[0]:
            raise torch.OutOfMemoryError
        return whole(self, stretches, *rest)

    monkeypatch.setattr(Model, "hidden_states", cramped)
    assert replies() == expected and max(sizes) > 2
    most[0] = 0
    with pytest.raises(UserError, match="no room for even one request"):
        replies()


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="x86")
@pytest.mark.parametrize("saved_as", [torch.bfloat16, torch.float32])
@pytest.mark.parametrize("bias", [False, True])
def test_the_halved_layer_gives_a_plain_ones_output_and_gradient(saved_as, bias):
    torch.manual_seed(0)
    plain = torch.nn.Linear(64, 48, bias, dtype=saved_as).float().requires_grad_(False)
    halved = copy.deepcopy(plain)
    halved.__class__ = HalvedLinear
    if bias:  # Someone else's adapter may train the biases, or bring its own.
        halved(torch.randn(1, 64))
        halved.bias = plain.bias = torch.nn.Parameter(torch.randn(48))
    rows = torch.randn(1, 64, 9).mT.requires_grad_()
    torch.testing.assert_close(halved(rows.detach()), plain(rows))
    assert (halved.weight.halved is None) == (saved_as == torch.float32)
    ours, theirs = (torch.autograd.grad(f(rows).square().sum(), rows) for f in (halved, plain))
    torch.testing.assert_close(ours, theirs)


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx512_bf16"), reason="x86 with bfloat16")
@pytest.mark.parametrize("gelu", [False, True])
def test_the_blocked_layer_gives_a_plain_ones_output_and_gradient(gelu):
    torch.manual_seed(0)
    plain = torch.nn.Linear(64, 48, dtype=torch.bfloat16).requires_grad_(False)
    blocked = copy.deepcopy(plain)
    blocked.__class__, blocked.gelu = BlockedLinear, gelu
    rows = torch.randn(1, 9, 64, dtype=torch.bfloat16, requires_grad=True)
    expected = torch.nn.functional.gelu(plain(rows), approximate="tanh") if gelu else plain(rows)
    torch.testing.assert_close(blocked(rows.detach()), expected, atol=0.02, rtol=0.02)
    ours, theirs = (torch.autograd.grad(y.square().sum(), rows) for y in (blocked(rows), expected))
    torch.testing.assert_close(ours, theirs, atol=0.02, rtol=0.02)

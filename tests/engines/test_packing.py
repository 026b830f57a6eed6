"""Properties of the prefix tree and of the attention layout, on made-up token sequences."""

from types import SimpleNamespace

import numpy as np
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from askance.engines.embedded import windows
from askance.engines.embedded.attention import Layout, _attend
from askance.engines.embedded.tree import PrefixTree
from askance.engines.embedded.vision import Encoded

prompts = st.lists(st.integers(0, 2), min_size=1, max_size=12)


@given(st.lists(st.tuples(prompts, st.integers(0, 3), st.booleans()), max_size=40))
def test_every_open_request_sees_its_own_prefixes_whatever_was_evicted(events):
    tree, holds, live = PrefixTree(30), {}, []
    for prompt, reply, close_one in events:
        if opened := tree.open(prompt, reply):
            branch, stretch = opened
            text = prompt + [9] * reply
            for place in range(len(prompt) - stretch.size, len(text)):
                holds[branch.slots[place]] = text[: place + 1]
            live.append((branch, text))
        else:
            assert live
        for branch, text in live:
            assert [holds[s] for s in branch.slots] == [text[: n + 1] for n in range(len(text))]
            assert branch.slots.max() < 30
        if close_one and live:
            tree.close(live.pop(0)[0])
    for branch, _ in live:
        tree.close(branch)
    assert tree.available == 30


@given(
    st.lists(st.tuples(prompts, st.sampled_from([1, 1, 30])), min_size=1, max_size=12),
    st.sampled_from([torch.float32, torch.float64]),  # Only float32's passes are not padded.
)
def test_blocked_attention_equals_each_request_attending_alone(requests, dtype):
    tree = PrefixTree(10_000)
    stretches = [tree.open(prompt * times, 0)[1] for prompt, times in requests]
    total = sum(stretch.size for stretch in stretches)
    torch.manual_seed(0)
    query, key, value = (torch.randn(1, heads, total, 8, dtype=dtype) for heads in (4, 2, 2))
    layout = Layout(stretches, None, 2, query)
    got, _ = _attend(SimpleNamespace(), query, key, value, None, layout=layout, scaling=0.3)
    for stretch in stretches:
        alone = (x[:, :, stretch.sees] for x in (query, key, value))
        expected = F.scaled_dot_product_attention(
            *alone, is_causal=True, scale=0.3, enable_gqa=True
        )
        torch.testing.assert_close(got[0, stretch.sees], expected[0].transpose(0, 1).flatten(1))


@given(st.lists(st.integers(1, 5), min_size=1, max_size=12))
def test_vision_windows_attended_together_equal_each_attending_alone(lengths):
    torch.manual_seed(0)
    inputs, bounds = torch.randn(3, 1, 2, sum(lengths), 8), torch.tensor([0, *lengths]).cumsum(0)
    got, _ = windows._attend(None, *inputs, cu_seq_lens_q=bounds, scaling=0.3)
    alone = [F.scaled_dot_product_attention(*x, scale=0.3) for x in inputs.split(lengths, dim=3)]
    torch.testing.assert_close(got, torch.cat(alone, dim=2).transpose(1, 2))


def test_attention_work_is_linear_in_the_number_of_large_images():
    def work(images):
        tree, stretches = PrefixTree(10**6), []
        for index in range(images):
            image = Encoded(index, np.zeros(1024), np.zeros((3, 1024)), 32, torch.empty(0))
            stretches += [tree.open([1, image, 2, *[ask] * 20], 0)[1] for ask in range(8)]
        layout = Layout(stretches, None, 1, torch.empty(0))
        return sum(batch.mask.numel() for batch in layout.batches)

    assert work(16) <= 8.2 * work(2)

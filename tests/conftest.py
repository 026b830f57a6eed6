from functools import cache

import hypothesis
import pytest
import torch
import transformers

import tiny
from askance.engines.embedded.model import Model
from askance.engines.embedded.sources import locate
from askance.images.views import View

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60)
hypothesis.settings.load_profile("quick")

# The tests compare in float32 to six figures, which TF32 convolutions would spoil.
torch.backends.cudnn.allow_tf32 = False
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=NO_GPU)])
def device(request):
    return torch.device(request.param)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    return cache(lambda family: tiny.save_model(family, tmp_path_factory.mktemp(family)))


@pytest.fixture
def load_both(model_folder, device):
    """A family as askance loads it and as plain transformers does, in float32."""

    def load(family, tokens=24):
        folder = model_folder(family)
        ours = Model.load(locate(folder), tokens, device, torch.float32)
        stock = transformers.AutoModelForImageTextToText.from_pretrained(folder)
        return ours, stock.to(device)

    return load


@pytest.fixture(scope="session")
def views(tmp_path_factory):
    return [View(path, path.name) for path in tiny.save_images(tmp_path_factory.mktemp("views"), 4)]

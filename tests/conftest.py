import json
import shutil
from functools import cache
from types import SimpleNamespace

import hypothesis
import numpy as np
import pytest
import tiny
import torch
import transformers
from mock_server import Mock, save_pictures
from scripted import Scripted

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


@pytest.fixture(autouse=True)
def few_collages(monkeypatch):
    """Or each run would spend most of its time on them."""
    monkeypatch.setattr("askance.runs.drilling.MOST", 2)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    return cache(lambda family: tiny.save_model(family, tmp_path_factory.mktemp(family)))


@pytest.fixture
def load_both(model_folder, device):
    """A family as askance loads it and as plain transformers does, in float32."""

    def load(family, tokens=24):
        folder = model_folder(family)
        ours = Model.load(locate(folder), tokens, device, torch.float32)
        stock = transformers.AutoModelForImageTextToText.from_pretrained(folder, use_kernels=False)
        return ours, stock.to(device)

    return load


@pytest.fixture(scope="session")
def views(tmp_path_factory):
    return [View(path, path.name) for path in tiny.save_images(tmp_path_factory.mktemp("views"), 4)]


@pytest.fixture
def photos(tmp_path):
    tiny.save_images(tmp_path / "photos", 20)
    return tmp_path / "photos"


@pytest.fixture
def script(monkeypatch):
    """Every model's replies come from `script.base` or `script.tuned`. Training stays real."""
    engines = SimpleNamespace(base=Scripted(), tuned=Scripted(), loaded=[])

    def engine(model):
        engines.loaded.append(model.source)
        return engines.tuned if model.source.base else engines.base

    monkeypatch.setattr("askance.engines.embedded.local.EmbeddedEngine", engine)
    return engines


@pytest.fixture
def small(model_folder):
    """The options for a run on the tiny model."""
    return {"model": model_folder("idefics3")}


@pytest.fixture
def serve(monkeypatch):
    """Starts mock servers. The pauses between retries are cut short."""
    monkeypatch.setattr("askance.engines.server.connection.FIRST_PAUSE", 0.02)
    started = []

    def start(**habits):
        started.append(Mock(**habits))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def pictures(tmp_path):
    """Photos that a mock server can tell apart."""
    return save_pictures(tmp_path / "pictures", 6)


@pytest.fixture
def rows():
    return lambda path: [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def taught(monkeypatch):
    """The examples of each training, in turn."""
    from askance.training import loop

    seen, fit = [], loop.fit
    monkeypatch.setattr(loop, "fit", lambda *args: (seen.append(args[1]), fit(*args)))
    return seen


@pytest.fixture
def one_hot(monkeypatch):
    """A sentence embedder for which any two different texts are unrelated."""

    def encode(texts, **_):
        return np.eye(len(texts))[[texts.index(text) for text in texts]]

    monkeypatch.setattr(
        "askance.evaluation.diversity.load_embedder", lambda _: SimpleNamespace(encode=encode)
    )


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright  # The CUDA tests run without it.

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A tab in which no injected script may run, and none of ours may fail."""
    page, troubles = browser.new_page(), []
    page.set_default_timeout(20_000)
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: troubles.append(error))
    yield page
    page.close()
    assert not troubles

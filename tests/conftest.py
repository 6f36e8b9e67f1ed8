import shutil

import numpy as np
import onnx
import pytest
from hypothesis import HealthCheck, settings
from onnx import parser

from mmcrack.cli import main
from mmcrack.inference.runtime import ModelInfo
from mmcrack.synthetic.scenes import write_dataset

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys):
    """Run a command in this process. Returns its exit status, standard output and standard error."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def data_root(tmp_path_factory):
    root = tmp_path_factory.mktemp("TUT")
    write_dataset(root, (60, 76), train=6, val=2, test=3)
    return root


@pytest.fixture(scope="session")
def dark_model(tmp_path_factory):
    """A model that marks whatever is darker than grey level 100, so that a test knows the right mask."""
    model = parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13]>
        dark (uint8[b, h, w, 3] image) => (float[b, h, w] probability) <float cut = {100}> {
            colours = Cast<to = 1>(image)
            grey = ReduceMean<axes = [3], keepdims = 0>(colours)
            logit = Sub(cut, grey)
            probability = Sigmoid(logit)
        }"""
    )
    onnx.helper.set_model_props(model, ModelInfo("dark").to_metadata())
    path = tmp_path_factory.mktemp("model") / "dark.onnx"
    onnx.save(model, path)
    return path


@pytest.fixture
def barred():
    """A light picture with one dark bar, 100 x 6 pixels, off centre so that any turn of it shows."""
    image = np.full((90, 140, 3), 180, np.uint8)
    image[20:26, 10:110] = 20
    return image


@pytest.fixture
def predict(cli, dark_model, tmp_path):
    """Run `predict` with the dark model: on the folder `in` unless told otherwise, into the folder `out`."""

    def run(*arguments, out=tmp_path / "out"):
        return cli("predict", *(arguments or [tmp_path / "in"]), "--out", out, "--model", dark_model)

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not found:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser):
    """Open a page. It may log no error and raise no dialog, and may load nothing from outside its own folder."""
    context, problems = browser.new_context(), []

    def open_page(address):
        page, home = context.new_page(), address.rpartition("/")[0] + "/"
        page.set_default_timeout(10_000)
        page.on("console", lambda message: "409" in message.text or problems.append(message.text))
        for event in ("pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: request.url.startswith((home, "data:")) or problems.append(request.url))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert not problems

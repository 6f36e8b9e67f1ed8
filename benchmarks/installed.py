"""Check an installed mmcrack: run this with the Python of a new environment. It works in a temporary folder."""

import importlib.util
import os
import re
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

import mmcrack
from mmcrack import zoo
from mmcrack.shipped import find_config
from mmcrack.synthetic.scenes import write_dataset

# MMSegmentation's own tools/train.py, in short. It names nothing of ours but the config.
STOCK_SCRIPT = """
import sys
from mmengine.config import Config
from mmengine.runner import Runner
from mmseg.apis import inference_model, init_model
cfg = Config.fromfile(sys.argv[1])
cfg.merge_from_dict({"work_dir": "stock", "train_cfg.max_iters": 3})
Runner.from_cfg(cfg).train()
result = inference_model(init_model(sys.argv[1], "stock/best.pth", "cpu"), "data/TUT/test_img/005.jpg")
assert result.pred_sem_seg.shape == (96, 128)
"""


def run(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout[-1000:] + done.stderr[-3000:])


def check_review(folder):
    command = [sys.executable, "-m", "mmcrack", "review", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = re.search(r"http\S+", server.stdout.readline())[0]
        local = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            page = local.open(address).read().decode()
            for part in re.findall(r'(?:src|href)="([^"#:]+\.(?:js|css))"', page):
                local.open(urllib.parse.urljoin(address, part))
        finally:
            server.kill()
    if "Finish" not in page:
        sys.exit("The review page is not whole.")


def run_commands(*commands):
    for command in commands:
        print(f"mmcrack {command}", flush=True)
        run("-m", "mmcrack", *command.split())


if "site-packages" not in Path(mmcrack.__file__).parts:
    sys.exit("This mmcrack is a checkout, not an installed package.")
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    write_dataset(Path("data/TUT"), (96, 128), train=4, val=1, test=1)
    run_commands(
        *(f"predict data/TUT/train_img --model {name} --out {name}" for name in zoo.TERMS),
        "report open --mm-per-px 0.2 --export xlsx dxf geojson",
        "compare open fast --out changes",
    )
    if not all(len(Path(name, "cracks.csv").read_text().splitlines()) > 1 for name in zoo.TERMS):
        sys.exit("A bundled model found no crack.")
    print("mmcrack review open", flush=True)
    check_review("open")
    if importlib.util.find_spec("torch"):  # a light install has none
        Path("mine.py").write_text('_base_ = "mmcrack::scrwkv_4l_demo.py"')
        run_commands(
            "prepare data/TUT --out prepared",
            "train prepared/config.py --cfg-options train_cfg.max_iters=2",
            "train mine.py --cfg-options train_cfg.max_iters=3",
            "export mine.py work_dirs/mine/best.pth --out model.onnx",
            "predict data/TUT/test_img --model model.onnx --out own",
        )
        print("a stock MMSegmentation script", flush=True)
        run("-c", STOCK_SCRIPT, str(find_config("scrwkv_4l_demo")))
    print("All passed.")

"""Testing."""

import copy
from pathlib import Path

from mmengine.config import Config

from mmcrack.apis.config import without_download
from mmcrack.engine.memory import reuse_freed_memory
from mmcrack.engine.runner import CrackRunner
from mmcrack.errors import InputError


def test(
    cfg: Config,
    checkpoint: str | Path,
    out: Path | None = None,
    show_dir: Path | None = None,
    show: bool = False,
    wait_time: float = 2,
    tta: bool = False,
) -> dict[str, float]:
    """Score a checkpoint on the test split. Logs and scores go to `test` in the work folder.

    Args:
        out: where to save the predicted masks.
        show_dir: where to save photograph, label and prediction side by side.
        tta: average over the config's `tta_pipeline`.
    """
    cfg = copy.deepcopy(cfg)
    cfg.work_dir = str(Path(cfg.work_dir, "test"))
    cfg.model, cfg.load_from, cfg.resume = without_download(cfg.model), str(checkpoint), False
    cfg.test_evaluator.update(scores_dir=cfg.work_dir, output_dir=out and str(out))
    if show or show_dir:
        cfg.default_hooks.visualization = dict(
            type="SideBySideHook", out_dir=show_dir and str(show_dir), show=show, wait_time=wait_time
        )
    if tta:
        cfg.test_dataloader.dataset.pipeline = cfg.tta_pipeline
    if out and show_dir and out.resolve() == show_dir.resolve():
        raise InputError("--out and --show-dir would write files of the same names. Give each its own folder.")
    reuse_freed_memory()
    runner = CrackRunner.from_cfg(cfg)
    _refuse_input_folders(runner, [folder for folder in (out, show_dir) if folder])
    if tta:
        runner.load_or_resume()
        runner.model = runner.build_model(dict(cfg.tta_model, module=runner.model))
    return runner.test()


def _refuse_input_folders(runner: CrackRunner, outputs: list[Path]) -> None:
    dataset = runner.test_dataloader.dataset
    for output in outputs:
        if output.resolve().parent == Path(dataset.data_root).resolve() and any(output.glob("*")):
            raise InputError(f"{output} is a folder of the data set. Write somewhere else.")

"""Testing."""

import copy
import json
from pathlib import Path

from mmengine.config import Config
from mmengine.dist import is_main_process

from mmcrack.apis.config import crack_metrics, metrics_of, without_download
from mmcrack.engine.memory import reuse_freed_memory
from mmcrack.engine.runner import CrackRunner
from mmcrack.errors import InputError
from mmcrack.files import write_text


def test(
    cfg: Config,
    checkpoint: str | Path,
    out: Path | None = None,
    show_dir: Path | None = None,
    show: bool = False,
    wait_time: float = 2,
    tta: bool = False,
    probabilities: Path | None = None,
) -> dict[str, float]:
    """Score a checkpoint on the test split. Logs and scores go to `test` in the work folder.

    Args:
        out: where to save the predicted masks.
        show_dir: where to save photograph, label and prediction side by side.
        tta: average over the config's `tta_pipeline`.
        probabilities: where to save the maps of probabilities.
    """
    cfg = copy.deepcopy(cfg)
    cfg.work_dir = str(Path(cfg.work_dir, "test"))
    cfg.model, cfg.load_from, cfg.resume = without_download(cfg.model), str(checkpoint), False
    cfg.new_head = False
    _set_outputs(cfg, out, probabilities)
    if show or show_dir:
        cfg.default_hooks.visualization = dict(
            type="SideBySideHook", out_dir=show_dir and str(show_dir), show=show, wait_time=wait_time
        )
    if tta:
        cfg.test_dataloader.dataset.pipeline = cfg.tta_pipeline
    folders = [folder.resolve() for folder in (out, show_dir, probabilities) if folder]
    if len(set(folders)) < len(folders):
        raise InputError("--out, --show-dir and --probabilities use the same file names. Give each its own folder.")
    reuse_freed_memory()
    runner = CrackRunner.from_cfg(cfg)
    _refuse_input_folders(runner, folders)
    if tta:
        runner.load_or_resume()
        runner.model = runner.build_model(dict(cfg.tta_model, module=runner.model))
    scores = runner.test()
    if not crack_metrics(cfg, "test_evaluator") and is_main_process():
        write_text(Path(cfg.work_dir, "scores.json"), json.dumps(scores, indent=2, default=float))
    return scores


def _set_outputs(cfg: Config, out: Path | None, probabilities: Path | None) -> None:
    """Tell one metric where to write: `CrackMetric` if the config has it, or else the first."""
    if ours := crack_metrics(cfg, "test_evaluator"):
        ours[0].update(scores_dir=cfg.work_dir, probabilities_dir=probabilities and str(probabilities))
    elif probabilities:
        raise InputError("--probabilities needs CrackMetric as the test_evaluator.")
    if out:
        (ours or metrics_of(cfg, "test_evaluator"))[0].output_dir = str(out)


def _refuse_input_folders(runner: CrackRunner, outputs: list[Path]) -> None:
    dataset = runner.test_dataloader.dataset
    first = dataset.get_data_info(0)
    inputs = {Path(first[key]).resolve().parent for key in ("img_path", "seg_map_path") if key in first}
    root = Path(getattr(dataset, "data_root", None) or "/").resolve()
    for output in outputs:
        if output in inputs or (output.parent == root and any(output.glob("*"))):
            raise InputError(f"{output} is a folder of the data set. Write somewhere else.")

import json
import statistics

import numpy as np
import pytest
from helpers import load, rows_of, tiny_config

from mmcrack.apis import table, table_figures
from mmcrack.apis.config import datasets_of, load_config
from mmcrack.cli import main


def test_a_table_survives_failed_rows_and_reuses_finished_runs(cli, data_root, tmp_path, monkeypatch):
    calls = []

    def in_this_process(folder, command, *arguments):  # a new one would spend its time importing
        calls.append(command)
        return main([command, f"{folder}.py", *arguments, "--work-dir", str(folder)]) == 0

    monkeypatch.setattr(table, "_call", in_this_process)
    recipe = tiny_config(tmp_path, "load_from = 'open'; train_dataloader['dataset']['layout'] = 'CrackMap'", "good")
    diverges = tiny_config(tmp_path, "model = dict(decode_head=dict(loss_decode=dict(bce_weight=1e39)))", "diverges")
    call = ["--out", tmp_path / "out", "--recipe", recipe, "--data", "TUT", "--data-root", data_root, "--seeds", 0, 1]
    assert cli("table", diverges, "no_such_config", recipe, *call, "--steps", 2)[0] == 1

    rows = rows_of(tmp_path / "out/table.csv")
    assert [(row["seeds"], bool(row["problem"])) for row in rows] == [("0", True), ("0", True), ("2", False)]
    ods = [json.loads(path.read_text())["pooled"]["ods"] for path in tmp_path.glob("out/good-*/seed*/test/scores.json")]
    assert float(rows[2]["pooled/ods"]) == pytest.approx(statistics.mean(ods))
    assert float(rows[2]["pooled/ods std"]) == pytest.approx(statistics.stdev(ods)) != 0
    assert "as TUT, test split, after 2 steps" in (tmp_path / "out/table.md").read_text("utf-8")
    assert all(load(tmp_path / f"out/{name}.png").std() > 10 for name in ("pr_curves", "score_vs_cost", "side_by_side"))

    calls.clear()
    assert cli("table", recipe, *call, "--steps", 2)[0] == 0 and not calls
    assert cli("table", recipe, *call[:-1], "--steps", 1)[0] == 0 and calls == ["train", "test"]


def test_a_run_that_crashes_is_reported_with_its_log(tmp_path):
    assert not table._call(tmp_path / "seed0", "train", "--no-such-flag")
    assert "--no-such-flag" in (tmp_path / "seed0/run.log").read_text()


def test_seeds_with_one_curve_but_other_thresholds_average_to_that_curve(tmp_path):
    points = ["0.5,1.0", "0.7,0.8", "0.9,0.2", "0,0"]
    for name, rows in (("bold", points[:1] * 2 + points), ("shy", points + points[-1:] * 2)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "pr_curve.csv").write_text("\n".join(["precision,recall", *rows]))
    precision, recall = table._mean_curve([tmp_path / "bold", tmp_path / "shy"])
    assert precision[recall.searchsorted([0.2, 0.8, 1.0])] == pytest.approx([0.9, 0.7, 0.5], abs=0.01)


@pytest.mark.parametrize("name", ["scrwkv_4l_head-unet_tut", "scrwkv_4l_loss-dice_tut", "transmf_crackls315"])
def test_a_recipe_leaves_a_rows_model_exactly_as_it_is(tmp_path, name):
    row = table._row_config(name, table.Plan(tmp_path, recipe="scrwkv_4l_short_deepcrack"))
    assert row.model == load_config(name).model and row.train_cfg == load_config("scrwkv_4l_short_deepcrack").train_cfg


@pytest.mark.parametrize("name", ["edge_fast", "scrwkv_4l_tut"])
def test_a_table_finds_the_data_where_train_does(tmp_path, name):
    row, trained = table._row_config(name, table.Plan(tmp_path, data_root=tmp_path)), load_config(name, {}, tmp_path)
    assert list(datasets_of(row)) == list(datasets_of(trained))


def test_the_side_by_side_figure_tells_found_from_false_and_missed():
    mask, label = np.array([[0, 1, 0, 1, 1]], bool), np.array([[0, 0, 1, 1, 255]])
    colours = [table_figures._COLOURS[kind] for kind in ("background", "false", "missed", "found", "background")]
    assert np.array_equal(table_figures._errors(mask, label), [colours])

import json

import pytest
import torch

from panodepth.cli import main
from panodepth.models.checkpoint import read_checkpoint

SMALL_RUN_OPTIONS = [
    "--height",
    "32",
    "--width",
    "4",
    "--count",
    "1",
    "--steps",
    "1",
    "--workers",
    "1",
]
RECIPES_BY_LABEL = {"UNet128": "unet128", "UBotNet Lite": "ubotnet-lite", "UBotNet": "ubotnet"}


@pytest.fixture(autouse=True)
def use_one_torch_thread():
    """On tensors this small, more threads only spin."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


def list_modification_times(directory):
    paths = [*directory.glob("*/last.ckpt"), *directory.rglob("*.exr")]
    return {path: path.stat().st_mtime_ns for path in paths}


def test_comparison_reports_each_run_and_repeats_none(tmp_path, capsys):
    command = ["experiment", "networks", str(tmp_path), *SMALL_RUN_OPTIONS]
    assert main(command) == 0
    table = capsys.readouterr().out.partition("one value for each seed")[2]
    report = json.loads((tmp_path / "networks.json").read_text())
    rows = report.pop("rows")
    assert report == {
        "height": 32,
        "width": 4,
        "count": 1,
        "steps": 1,
        "batch_size": 4,
        "protocol": "ubotnet",
    }
    assert list(rows) == list(RECIPES_BY_LABEL)
    for label, recipe_name in RECIPES_BY_LABEL.items():
        for seed in 0, 1:
            checkpoint = read_checkpoint(tmp_path / f"{recipe_name}-dynamic-1-{seed}" / "last.ckpt")
            assert checkpoint["panodepth"]["recipe"]["seed"] == seed
        seed_0_metrics, seed_1_metrics = rows[label]
        assert f"{seed_0_metrics['absrel']:.3f}, {seed_1_metrics['absrel']:.3f}" in table

    modification_times = list_modification_times(tmp_path)
    assert main(command) == 0
    assert capsys.readouterr().out.endswith(table)
    assert list_modification_times(tmp_path) == modification_times

    test_directory = tmp_path / "data" / "outdoor-dynamic-32" / "test"
    options = ["--model", str(tmp_path / "ubotnet-lite-dynamic-1-1" / "last.ckpt"), "--raw"]
    options += ["--protocol", "ubotnet", "-o", str(tmp_path / "scores")]
    assert main(["evaluate", str(test_directory), *options]) == 0
    expected = json.loads((tmp_path / "scores" / "scores.json").read_text())["mean"]["absrel"]
    assert rows["UBotNet Lite"][1]["absrel"] == pytest.approx(expected, rel=1e-4)


def test_adjacency_cache_does_not_change_depth(tmp_path):
    options = ["--height", "64", "--width", "4", "--seeds", "1"]
    assert main(["experiment", "cache", str(tmp_path), *options]) == 0
    rows = json.loads((tmp_path / "cache.json").read_text())["rows"]
    assert [metrics["largest_gap"] for metrics in rows["Cache off"]] == [0]

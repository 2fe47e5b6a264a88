import csv
import json

import numpy as np
import pytest
from PIL import Image

from panodepth.cli import main

PATTERN_FLAGS = ["--rgb", "*.jpg", "--depth", "*.npy"]


@pytest.fixture
def run_evaluate(tmp_path):
    """Return a function that runs the command and returns `scores.json`, or None on failure."""

    def run_command(*arguments):
        status = main(["evaluate", *map(str, arguments), "-o", str(tmp_path / "scores")])
        return json.loads((tmp_path / "scores/scores.json").read_text()) if status == 0 else None

    return run_command


@pytest.fixture
def prediction_flags(tmp_path, make_box_room):
    """Two predictions in millimeters, 10% and 30% too far, at twice the ground truth's size."""
    directory = tmp_path / "predictions"
    directory.mkdir()
    depth, _ = make_box_room(32)
    for name, scale in ("=1+1", 1100), ("b", 1300):
        millimeters = (depth * scale).round().astype(np.uint16)
        Image.fromarray(millimeters.repeat(2, 0).repeat(2, 1)).save(directory / f"{name}.png")
    return ["--predictions", directory]


def test_command_writes_and_prints_report(
    write_paired_dataset, prediction_flags, run_evaluate, tmp_path, capsys
):
    directory = write_paired_dataset("{}.jpg", "{}.npy", names=["=1+1", "b"])
    flags = [*PATTERN_FLAGS, *prediction_flags, "--prediction-scale", 1000, "--protocol", "unifuse"]
    summary = run_evaluate(directory, *flags)

    means = summary.pop("mean")
    assert means["absrel"] == pytest.approx(0.2, abs=1e-3)
    assert means["delta1"] == 0.5
    assert means["absrel_aligned"] < 1e-3
    absrel_by = summary.pop("absrel_by")
    assert absrel_by["distance"]["2 to 4"] == pytest.approx(0.2, abs=1e-3)
    assert absrel_by["latitude"]["-30 to 0"] == pytest.approx(0.2, abs=1e-3)
    assert summary == {
        "data": f"{directory} (own folder, all files)",
        "scored": str(tmp_path / "predictions"),
        "protocol": "unifuse (truth from 0 to 10 m; alignment none; log10 RMSE; mean per image)",
        "size": "the truth's",
        "raw": False,
        "images": 2,
        "skipped": [],
    }

    with (tmp_path / "scores/scores.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["image", "pixels", *means]
    assert [row["image"] for row in rows] == ["'=1+1", "b"]
    assert float(rows[0]["pixels"]) == 32 * 64 - 1
    with Image.open(tmp_path / "scores/worst.jpg") as worst_cases:
        assert worst_cases.size == (1280, 2 * 178)

    output = capsys.readouterr().out
    assert "Protocol: unifuse" in output
    assert (
        "\n\n"
        "| Metric         | Mean   |\n"
        "| -------------- | ------ |\n"
        "| absrel         | 0.2000 |\n"
    ) in output


def test_wrong_prediction_unit_names_flags(
    write_paired_dataset, prediction_flags, run_evaluate, capsys
):
    directory = write_paired_dataset("{}.jpg", "{}.npy", names=["=1+1", "b"])
    flags = [*PATTERN_FLAGS, *prediction_flags, "--prediction-scale", 1]
    assert run_evaluate(directory, *flags) is None
    message = capsys.readouterr().err
    assert "not in meters" in message
    assert "--prediction-scale" in message


def test_missing_prediction_is_named(write_paired_dataset, prediction_flags, run_evaluate, capsys):
    directory = write_paired_dataset("{}.jpg", "{}.npy")
    assert run_evaluate(directory, *PATTERN_FLAGS, *prediction_flags) is None
    assert "lacks 1 of 2 predictions, such as a.depth" in capsys.readouterr().err


def test_unknown_layout_names_flags(run_evaluate, tmp_path, capsys):
    assert run_evaluate(tmp_path) is None
    assert {"--layout;", "--rgb", "--depth"} <= set(capsys.readouterr().err.split())


def test_model_scores_match_its_saved_predictions(rendered_dataset, run_evaluate, tmp_path):
    directory = tmp_path / "dataset"
    directory.mkdir()
    for path in [rendered_dataset / "manifest.json", *rendered_dataset.glob("00000[01].*")]:
        path.copy_into(directory)
    image_paths = map(str, directory.glob("*.jpg"))
    predictions = tmp_path / "predictions"
    assert main(["predict", *image_paths, "-o", str(predictions), "--format", "npy"]) == 0

    model_summary = run_evaluate(directory, "--protocol", "outdoor")
    saved_summary = run_evaluate(directory, "--protocol", "outdoor", "--predictions", predictions)
    assert saved_summary["images"] == 2
    assert saved_summary["mean"] == pytest.approx(model_summary["mean"], abs=0.01)


def test_raw_output_is_scored_at_network_size(write_paired_dataset, run_evaluate):
    directory = write_paired_dataset("{}.jpg", "{}.npy", names=["a"])
    summary = run_evaluate(directory, *PATTERN_FLAGS, "--raw")
    assert summary["size"] == "512x256"
    assert summary["raw"]

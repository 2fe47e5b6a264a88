"""Compares a seeded render and a prediction with stored arrays.

After an intended change, increment `GENERATOR` or `PIPELINE_VERSION` (see CONTRIBUTING.md),
then run:

    pytest tests/test_snapshots.py --update-snapshots

Processors differ in rounding, which can move a ray across an edge, so a few pixels may differ.
"""

from pathlib import Path

import numpy as np
import pytest

from panodepth.cli import main
from panodepth.datasets.rendered import RenderedSet

SNAPSHOT_DIRECTORY = Path(__file__).parent / "snapshots"


@pytest.fixture
def load_snapshot(request):
    """Return the arrays stored under `name`; with --update-snapshots, store `actual` first."""

    def load(name, **actual):
        path = SNAPSHOT_DIRECTORY / f"{name}.npz"
        if request.config.getoption("--update-snapshots"):
            np.savez_compressed(path, **{key: actual[key].astype(np.float16) for key in actual})
        with np.load(path) as arrays:
            return {key: arrays[key].astype(np.float32) for key in arrays}

    return load


def assert_close(actual, expected, tolerance):
    """Assert that 90% of the values are within `tolerance`. NaN and infinity match themselves."""
    assert actual.shape == expected.shape
    assert np.isclose(actual, expected, rtol=0, atol=tolerance, equal_nan=True).mean() >= 0.9


@pytest.mark.parametrize("scene_type", ["home", "old_town"])
def test_seeded_render_matches_snapshot(load_snapshot, tmp_path, scene_type):
    options = ["--places", scene_type, "--seed", "3", "--count", "1", "--height", "16"]
    assert main(["render", str(tmp_path), *options, "--workers", "1"]) == 0
    sample = RenderedSet(tmp_path).read(0)
    expected = load_snapshot(
        f"render_{scene_type}", rgb=sample.rgb, depth=sample.depth, normals=sample.normals
    )
    assert_close(np.log(sample.depth), np.log(expected["depth"]), tolerance=0.002)
    assert_close(sample.normals, expected["normals"], tolerance=0.01)
    assert_close(sample.rgb, expected["rgb"], tolerance=10)


@pytest.mark.parametrize("name", ["room", "city"])
def test_prediction_matches_snapshot(load_snapshot, default_model, example_directory, name):
    result = default_model.predict(example_directory / f"{name}.jpg")
    grid = np.s_[16::32, 16::32]
    depth = result.depth[grid]
    normals = result.normals[grid]
    confidence = result.confidence[grid]
    expected = load_snapshot(
        f"prediction_{name}", depth=depth, normals=normals, confidence=confidence
    )
    # The network rounds its activations to 8 bits, which amplifies differences in rounding.
    assert_close(np.log(depth), np.log(expected["depth"]), tolerance=0.04)
    assert_close(normals, expected["normals"], tolerance=0.06)
    assert_close(confidence, expected["confidence"], tolerance=0.06)

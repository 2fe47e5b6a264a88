"""Numeric options whose values would end in a traceback, a hang or exhausted memory."""

from argparse import ArgumentParser
from importlib import import_module

import pytest

from panodepth.cli import main

HUGE_INTEGER = "9" * 23
POSITIONALS = {
    "view": [],
    "render": ["out"],
    "train": ["data", "out"],
    "learn": ["out"],
    "evaluate": ["data"],
    "experiment": ["cache", "out"],
}


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("view", "--port 70000"),
        ("render", "--count 9999999999"),
        ("render", "--test 9999999999"),
        ("render", "--height 99999"),
        ("render", "--workers 99999"),
        ("render", "--frames 9999999999"),
        ("render", "--stereo 1e300"),
        ("render", "--camera-heights 1 1e300"),
        ("train", "--batch-size 9999999999"),
        ("train", "--decoder-rate 1e300"),
        ("train", "--width 99999"),
        ("train", f"--epochs {HUGE_INTEGER}"),
        ("learn", "--count 9999999999"),
        ("evaluate", "--height 99999"),
        ("evaluate", "--depth-scale 1e300"),
        ("experiment", "--height 65536"),
    ],
)
def test_value_above_maximum_is_rejected(capsys, command, option):
    parser = import_module(f"panodepth.cli.{command}").add_options(ArgumentParser())
    with pytest.raises(SystemExit):
        parser.parse_args([*POSITIONALS[command], *option.split()])
    assert f"{option.split()[0]}: must be at most" in capsys.readouterr().err


def test_huge_training_seed_is_rejected(rendered_dataset, tmp_path, capsys):
    command = ["train", str(rendered_dataset), str(tmp_path), "--recipe", "tiny"]
    assert main([*command, "--seed", HUGE_INTEGER]) == 1
    assert f"seed is {HUGE_INTEGER}; expected 0 to" in capsys.readouterr().err


def test_reversed_camera_heights_are_rejected(tmp_path, capsys):
    assert main(["render", str(tmp_path), "--count", "1", "--camera-heights", "2", "1"]) == 1
    assert "expected LOW <= HIGH" in capsys.readouterr().err


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_failed_allocation_is_reported(monkeypatch, capsys, library):
    allocate = import_module(library).empty
    monkeypatch.setattr("panodepth.cli.render.run", lambda options: allocate(2**56))
    assert main(["render", "out"]) == 1
    assert "out of memory" in capsys.readouterr().err

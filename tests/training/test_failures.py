"""Training runs that cannot continue end with an `InputError`."""

from dataclasses import replace

import pytest

from panodepth import InputError
from panodepth.cli import main
from panodepth.io.locking import lock_directory
from panodepth.models.checkpoint import read_checkpoint
from panodepth.training.optimizers import MuonAdamWSetup
from panodepth.training.recipes import RECIPES
from panodepth.training.run import train


@pytest.mark.parametrize(
    "recipe_options",
    [["tiny"], ["unet128", "--height", "32", "--width", "4"]],
    ids=["tiny", "unet128"],
)
def test_diverging_run_reports_one_line(rendered_dataset, tmp_path, capsys, recipe_options):
    options = ["--steps", "20", "--decoder-rate", "1e18", "--recipe", *recipe_options]
    assert main(["train", str(rendered_dataset), str(tmp_path), *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "training diverged" in line and "--decoder-rate (now 1e+18)" in line


def test_non_finite_weights_do_not_replace_checkpoint(rendered_dataset, tmp_path, monkeypatch):
    train(rendered_dataset, tmp_path, replace(RECIPES["tiny"], steps=1))
    monkeypatch.setattr(MuonAdamWSetup, "compute_rate_factor", lambda *_: float("nan"))
    with pytest.raises(InputError, match="a weight is not finite"):
        train(rendered_dataset, tmp_path, replace(RECIPES["tiny"], steps=2))
    assert read_checkpoint(tmp_path / "last.ckpt")["panodepth"]["steps"] == 1


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 10**22},
        {"seed": -1},
        {"initial_weights": "huge"},
        {"tilt_probabilities": (1, 1, 0, 0)},
    ],
)
def test_recipe_rejects_invalid_field(change):
    with pytest.raises(InputError, match=f"{next(iter(change))} is .*; expected"):
        replace(RECIPES["tiny"], **change)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            "--recipe distill --unlabelled photos",
            "--recipe large; pass its checkpoint as --teacher",
        ),
        ("--recipe distill --teacher a.ckpt", "unlabeled photos; pass it as --unlabelled"),
        ("--recipe finetune --height 64", "initial weights; omit --height"),
        ("--recipe tiny --width 8", "architecture; omit --width"),
        ("--recipe tiny --teacher a.ckpt", "adapt and distill; omit --teacher"),
        ("--recipe tiny --unlabelled photos", "adapt and distill; omit --unlabelled"),
        ("--recipe frozen-flat --echoes 1", "--tuned-blocks is 0"),
        ("--recipe tiny --devices 3", "--batch-size is 4; expected a multiple of 3"),
    ],
)
def test_conflicting_options_are_rejected(tmp_path, capsys, options, message):
    assert main(["train", "data", str(tmp_path), *options.split()]) == 1
    assert message in capsys.readouterr().err


def test_library_error_names_no_flag(tmp_path):
    with pytest.raises(InputError, match="recipe='large'; pass its checkpoint as teacher"):
        train(tmp_path, tmp_path, RECIPES["distill"], unlabelled=tmp_path)


@pytest.mark.parametrize("command", [["train", "data"], ["learn"]], ids=["train", "learn"])
def test_locked_run_directory_is_refused_and_unchanged(tmp_path, capsys, command):
    with lock_directory(tmp_path):
        assert main([*command, str(tmp_path), "--recipe", "tiny"]) == 1
    assert "another panodepth job is writing" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())

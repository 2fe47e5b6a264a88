import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from panodepth import InputError
from panodepth.cli import main
from panodepth.models.checkpoint import read_checkpoint, read_model
from panodepth.runtime.backend import NetworkOutput
from panodepth.sphere.rays import compute_pixel_rays, normalize_vectors
from panodepth.training.lightning_module import TrainingModule
from panodepth.training.recipes import RECIPES
from panodepth.training.run import train
from panodepth.training.self_training.label_files import prepare_label_directory
from panodepth.training.self_training.labeling import label_photos
from panodepth.training.self_training.teacher import UnreliableLabelError, compute_pseudo_label

HEIGHT = 16
VIEW_COUNT = 8  # the teacher's runs for each photo
RAYS = compute_pixel_rays(HEIGHT)


class EquivariantTeacher:
    """Red is log depth and green is sky. Up tilts by `tilt_tangent` toward the bluest pixels."""

    height = HEIGHT

    def __init__(self, tilt_tangent=0.0, log_depth_offsets=(0,)):
        self.tilt_tangent = tilt_tangent
        self.log_depth_offsets = log_depth_offsets  # one for each call, repeated cyclically
        self.call_count = 0

    def run(self, rgb):
        offset = self.log_depth_offsets[self.call_count % len(self.log_depth_offsets)]
        self.call_count += 1
        red, green, blue = np.moveaxis(rgb / np.float32(255), -1, 0)
        heading = normalize_vectors((RAYS * blue[..., None]).sum((0, 1)) * np.float32([1, 1, 0]))
        up = np.float32([0, 0, 1]) + self.tilt_tangent * heading
        return NetworkOutput(red + offset, -RAYS, sky=green - 0.9, up=3 * up)


def test_label_of_equivariant_teacher_is_its_prediction(photo):
    teacher = EquivariantTeacher(tilt_tangent=0.1)
    expected = teacher.run(photo)
    label = compute_pseudo_label(teacher, photo)
    is_sky = expected.sky > 0
    expected_depth = np.where(is_sky, np.inf, np.exp(expected.log_depth))
    np.testing.assert_allclose(label.depth, expected_depth, rtol=1e-5)
    np.testing.assert_allclose(label.normals[~is_sky], -RAYS[~is_sky], atol=1e-5)
    np.testing.assert_allclose(label.up, normalize_vectors(expected.up), atol=1e-5)
    assert np.isnan(label.normals[is_sky]).all()


def test_label_has_median_shape_and_mean_scale(photo):
    photo[..., 1] = 0  # no sky
    outlier = np.zeros(photo.shape[:2], np.float32)
    outlier[:4] = 1.6  # in 4 of 16 rows, so one view's mean log depth rises by 0.4
    teacher = EquivariantTeacher(log_depth_offsets=[outlier] + [0] * (VIEW_COUNT - 1))
    label = compute_pseudo_label(teacher, photo)
    np.testing.assert_allclose(
        np.log(label.depth), photo[..., 0] / 255 + 0.4 / VIEW_COUNT, atol=1e-5
    )


def test_teacher_with_only_depth_gives_level_label_without_normals(photo):
    teacher = EquivariantTeacher()
    teacher.run = lambda rgb: NetworkOutput(np.zeros(rgb.shape[:2], np.float32))
    label = compute_pseudo_label(teacher, photo)
    assert (label.depth == 1).all() and np.isnan(label.normals).all()
    assert label.up.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"tilt_tangent": 1}, "tilt is 45 degrees"), ({"log_depth_offsets": (0, 1)}, "log scale")],
)
def test_unreliable_label_is_rejected(photo, options, message):
    with pytest.raises(UnreliableLabelError, match=message):
        compute_pseudo_label(EquivariantTeacher(**options), photo)


def test_temporary_label_file_does_not_prevent_change_of_teacher(tmp_path):
    prepare_label_directory(tmp_path, "first")
    (tmp_path / ".interrupted.partial.npz").touch()
    prepare_label_directory(tmp_path, "second")
    assert '"second"' in (tmp_path / "manifest.json").read_text()


def test_labeling_stops_at_limit_and_repeats_no_photo(photo_directory, tmp_path):
    teacher = EquivariantTeacher()
    recipe = RECIPES["adapt"]
    cases = [({"steps": 1}, 1), ({"max_photos": 3}, 3), ({}, 4)]
    cases.append(cases[-1])  # this call must reuse every label
    for changes, label_count in cases:
        labels = label_photos(
            photo_directory, tmp_path / "labels", replace(recipe, **changes), lambda: teacher
        )
        assert len(labels.list_indices()) == label_count
        assert teacher.call_count == VIEW_COUNT * label_count
    with pytest.raises(InputError, match="labels of another teacher"):
        label_photos(
            photo_directory, tmp_path / "labels", replace(recipe, teacher="other"), lambda: teacher
        )
    labels.label_paths[0].write_bytes(b"truncated")
    with pytest.raises(InputError, match="damaged label"):
        labels.read(0)
    (tmp_path / "labels" / "manifest.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="unsupported format version 2"):
        label_photos(photo_directory, tmp_path / "labels", recipe, lambda: teacher)


def test_rejections_are_recorded(photo_directory, tmp_path):
    teacher = EquivariantTeacher(tilt_tangent=1)
    with pytest.raises(InputError, match="rejected all 4 photos"):
        label_photos(photo_directory, tmp_path / "labels", RECIPES["adapt"], lambda: teacher)
    records = [json.loads(path.read_text()) for path in tmp_path.glob("labels/*.rejected.json")]
    assert sorted(record["photo"] for record in records) == sorted(
        map(str, photo_directory.iterdir())
    )


def test_interrupted_distillation_resumes_without_teacher_to_same_weights(
    rendered_dataset, photo_directory, tmp_path, monkeypatch
):
    train(rendered_dataset, tmp_path / "student", replace(RECIPES["tiny"], steps=1))
    student_path = tmp_path / "student" / "last.ckpt"
    teacher_path = shutil.copy(student_path, tmp_path / "teacher.ckpt")
    options = ["--recipe", "distill", "--steps", "4", "--batch-size", "2", "--save-seconds", "0"]
    options += ["--start", student_path, "--teacher", teacher_path, "--unlabelled", photo_directory]

    def run_distillation(run_name):
        return main(list(map(str, ["train", rendered_dataset, tmp_path / run_name, *options])))

    def fail_at_third_step(module, *_):
        if module.step_count == 2:
            raise InputError("interrupted")

    assert run_distillation("uninterrupted") == 0
    with monkeypatch.context() as patch:
        patch.setattr(TrainingModule, "on_train_batch_start", fail_at_third_step)
        assert run_distillation("resumed") == 1
    assert read_checkpoint(tmp_path / "resumed" / "last.ckpt")["panodepth"]["steps"] == 2
    teacher_path.unlink()
    assert run_distillation("resumed") == 0
    expected, resumed = (
        read_model(tmp_path / name / "last.ckpt") for name in ("uninterrupted", "resumed")
    )
    torch.testing.assert_close(resumed.state_dict(), expected.state_dict())
    log_header = next(tmp_path.glob("uninterrupted/logs/*/metrics.csv")).read_text().splitlines()[0]
    assert {"gravity", "twins"} <= set(log_header.split(","))

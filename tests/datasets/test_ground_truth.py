import numpy as np
import pytest
from PIL import Image

from panodepth import InputError
from panodepth.datasets.source import DatasetSource


@pytest.fixture
def millimeter_directory(write_paired_dataset):
    return write_paired_dataset("{}.jpg", "{}.png", scale=1000)


def open_dataset(directory, depth_pattern="*.png", **options):
    source = DatasetSource(directory, rgb_pattern="*.jpg", depth_pattern=depth_pattern, **options)
    return source.open("test")


@pytest.mark.parametrize(
    ("depth_scale", "message"),
    [(None, "unknown unit"), (1, "unit is wrong.*depth_scale"), (1e6, "unit is wrong")],
)
def test_wrong_unit_is_rejected(millimeter_directory, depth_scale, message):
    with pytest.raises(InputError, match=message):
        open_dataset(millimeter_directory, depth_scale=depth_scale)


@pytest.mark.parametrize(
    ("deleted_name", "message"), [("a.png", r"no depth.*/a\.jpg"), ("a.jpg", r"no image.*/a\.png")]
)
def test_unpaired_file_is_named(millimeter_directory, deleted_name, message):
    (millimeter_directory / deleted_name).unlink()
    with pytest.raises(InputError, match=message):
        open_dataset(millimeter_directory, depth_scale=1000)


def test_8_bit_depth_is_rejected(millimeter_directory):
    Image.new("L", (64, 32), 90).save(millimeter_directory / "a.png")
    with pytest.raises(InputError, match="8-bit"):
        open_dataset(millimeter_directory, depth_scale=30)


def test_normals_in_another_frame_are_rejected(millimeter_directory, make_box_room):
    _, normals = make_box_room(32)
    np.save(millimeter_directory / "a.npy", normals[..., [0, 2, 1]])
    with pytest.raises(InputError, match="normals disagree"):
        open_dataset(millimeter_directory, normals_pattern="*.npy", depth_scale=1000)


@pytest.mark.parametrize("numerator", [1, 10])
def test_inverse_depth_is_rejected(write_paired_dataset, make_box_room, numerator):
    directory = write_paired_dataset("{}.jpg", "{}.npy", names=["a"])
    depth, _ = make_box_room(32)
    np.save(directory / "a.npy", numerator / depth)
    with pytest.raises(InputError, match="inverse depth"):
        open_dataset(directory, depth_pattern="*.npy")


@pytest.mark.parametrize("noise", [0, 0.2])
def test_depth_without_planes_is_accepted(write_paired_dataset, noise):
    directory = write_paired_dataset("{}.jpg", "{}.npy", names=["a"])
    np.save(directory / "a.npy", np.random.default_rng(0).normal(2, noise, (32, 64)))
    assert open_dataset(directory, depth_pattern="*.npy").list_indices() == [0]

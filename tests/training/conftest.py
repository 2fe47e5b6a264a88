import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from panodepth.training.batch import Batch


@pytest.fixture(autouse=True)
def use_one_torch_thread():
    """On tensors this small, more threads only spin."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


@pytest.fixture(scope="session")
def tiny_model_path():
    """A model file of the default architecture, 16 pixels high."""
    return Path(__file__).parents[1] / "fixtures" / "v0_5_0" / "model.onnx"


@pytest.fixture(scope="session")
def single_sample_dataset(rendered_dataset, tmp_path_factory):
    directory = tmp_path_factory.mktemp("single_sample")
    for path in [rendered_dataset / "manifest.json", *rendered_dataset.glob("000000.*")]:
        shutil.copy(path, directory)
    return directory


@pytest.fixture
def photo():
    return np.random.default_rng(0).integers(256, size=(16, 32, 3), dtype=np.uint8)


@pytest.fixture
def photo_directory(tmp_path, photo):
    """Four different panoramas."""
    directory = tmp_path / "photos"
    directory.mkdir()
    for index in range(4):
        Image.fromarray(np.roll(photo, index, axis=0)).save(directory / f"{index}.png")
    return directory


@pytest.fixture(scope="session")
def make_room_batch(make_box_room):
    """Return a function that makes a batch of equal box rooms, colored by their normals."""

    def make_batch(height, count=1, **room_options):
        depth, normals = make_box_room(height, **room_options)
        normals = torch.tensor(normals).permute(2, 0, 1).repeat(count, 1, 1, 1)
        camera_to_world = room_options.get("camera_rotation", np.eye(3))
        return Batch(
            image=0.5 + 0.4 * normals,
            depth=torch.tensor(depth).repeat(count, 1, 1),
            normals=normals,
            up=torch.tensor(camera_to_world[2]).float().repeat(count, 1),
            loss_weight=torch.ones(count),
        )

    return make_batch

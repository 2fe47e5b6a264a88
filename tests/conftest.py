from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import panodepth
from panodepth.cli import main
from panodepth.io.exr import write_exr
from panodepth.sphere.rays import compute_pixel_rays

DPT_MAGIC = np.float32(202021.25).tobytes()


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="rewrite tests/snapshots")


@pytest.fixture(scope="session")
def example_directory():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="session")
def room_image(example_directory):
    """A (512, 1024, 3) level panorama of a room."""
    return np.asarray(Image.open(example_directory / "room.jpg"))


@pytest.fixture(scope="session")
def default_model():
    return panodepth.load()


@pytest.fixture(scope="session")
def rendered_dataset(tmp_path_factory):
    """The directory of 8 rendered samples, each 32 pixels high."""
    directory = tmp_path_factory.mktemp("dataset")
    options = ["--count", "8", "--seed", "3", "--height", "32", "--workers", "1"]
    assert main(["render", str(directory), *options]) == 0
    return directory


@pytest.fixture(scope="session")
def make_box_room():
    """Return a function that computes the exact depth and normals inside an axis-aligned box.

    The box has the corners `low` and `high`, and the camera is at the origin. `camera_rotation`
    maps the camera's frame, which the normals use, to the box's.
    """

    def compute_maps(height, low=(-2.0, -3.0, -1.5), high=(4.0, 1.0, 1.2), camera_rotation=None):
        if camera_rotation is None:
            camera_rotation = np.eye(3)
        rays = compute_pixel_rays(height) @ camera_rotation.T
        wall_distances = np.where(rays > 0, high, low) / rays
        depth = wall_distances.min(-1)
        normals = -np.sign(rays) * np.eye(3)[wall_distances.argmin(-1)]
        return depth.astype(np.float32), (normals @ camera_rotation).astype(np.float32)

    return compute_maps


def write_depth_file(path, depth):
    match path.suffix:
        case ".png":
            Image.fromarray(depth.round().astype(np.uint16)).save(path)
        case ".dpt":
            size = np.array(depth.shape[::-1], "<i4").tobytes()
            path.write_bytes(DPT_MAGIC + size + depth.astype("<f4").tobytes())
        case ".exr":
            write_exr(path, np.dstack([depth] * 3))
        case _:
            np.save(path, depth)


@pytest.fixture
def write_paired_dataset(tmp_path, make_box_room):
    """Return a function that writes the box room under each name, and returns the directory.

    The patterns are relative paths with braces for the name. Depth is multiplied by `scale`, and
    its first pixel is set to `hole`, the value that marks missing depth.
    """

    def write_files(rgb_pattern, depth_pattern, scale=1, names=("a", "b"), hole=0):
        directory = tmp_path / "pairs"
        depth, normals = make_box_room(32)
        stored_depth = depth * scale
        stored_depth[0, 0] = hole
        for name in names:
            rgb_path = directory / rgb_pattern.format(name)
            depth_path = directory / depth_pattern.format(name)
            for path in rgb_path, depth_path:
                path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray((normals * 100 + 128).astype(np.uint8)).save(rgb_path)
            write_depth_file(depth_path, stored_depth)
        return directory

    return write_files


@pytest.fixture(scope="session")
def write_video():
    """Return a function that encodes RGB frames as MPEG-4 at 10 frames per second."""

    def write_frames(path, frames, **container_options):
        with av.open(str(path), "w", options=container_options) as container:
            stream = container.add_stream("mpeg4", rate=10, options={"qmax": "3"})
            stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
            for rgb in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
            container.mux(stream.encode())
        return path

    return write_frames

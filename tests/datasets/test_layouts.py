import numpy as np
import pytest

from panodepth import InputError
from panodepth.datasets.source import DatasetSource
from panodepth.io.exr import write_exr
from panodepth.sphere.rotation import rotation

MATTERPORT3D_HOUSES = ("17DRP5sb8fy", "2t7WUuJeko7")
# The arguments of `write_paired_dataset`. The first name is in the train split, the second in test.
DATASET_ARGUMENTS = {
    "stanford2d3d": {
        "rgb_pattern": "area_{}/pano/rgb/camera_1_domain_rgb.png",
        "depth_pattern": "area_{}/pano/depth/camera_1_domain_depth.png",
        "scale": 512,
        "names": ("1", "5a"),
        "hole": 65535,
    },
    "matterport3d-unifuse": {
        "rgb_pattern": "{}/pano_skybox_color/x.jpg",
        "depth_pattern": "{}/pano_depth/x.png",
        "scale": 4000,
        "names": MATTERPORT3D_HOUSES,
    },
    "matterport3d-bifuse": {
        "rgb_pattern": "{}/x/color.jpg",
        "depth_pattern": "{}/x/depth.npy",
        "names": MATTERPORT3D_HOUSES,
        "hole": 0.01,
    },
    "matterport3d-2k": {
        "rgb_pattern": "0/data/{}/x_rgb.png",
        "depth_pattern": "0/data/{}/x_depth.dpt",
        "names": MATTERPORT3D_HOUSES,
        "hole": -1,
    },
    "structured3d": {
        "rgb_pattern": "scene_{}/2D_rendering/7/panorama/full/rgb_rawlight.png",
        "depth_pattern": "scene_{}/2D_rendering/7/panorama/full/depth.png",
        "scale": 1000,
        "names": ("02999", "03250"),
    },
}


@pytest.mark.parametrize("layout", DATASET_ARGUMENTS)
def test_layout_is_detected_split_and_read_in_meters(write_paired_dataset, make_box_room, layout):
    arguments = DATASET_ARGUMENTS[layout]
    source = DatasetSource(write_paired_dataset(**arguments))
    expected_depth, _ = make_box_room(32)
    expected_depth[0, 0] = np.nan
    for split, name in zip(("train", "test"), arguments["names"], strict=True):
        dataset = source.open(split)
        assert dataset.description == f"{layout}, {split} split"
        assert dataset.list_indices() == [0]
        assert name in dataset.get_name(0)
        np.testing.assert_allclose(dataset.read(0).depth, expected_depth, atol=1e-3)
    with pytest.raises(InputError, match="validation split is empty"):
        source.open("validation")


def test_structured3d_ignores_other_renderings(write_paired_dataset):
    for rendering in "panorama/full", "panorama/empty", "perspective/full/0":
        parent = "scene_{}/2D_rendering/7/" + rendering
        directory = write_paired_dataset(
            f"{parent}/rgb_rawlight.png", f"{parent}/depth.png", scale=1000, names=["00001"]
        )
    assert DatasetSource(directory).open("train").list_indices() == [0]


def format_3d60_path(name, modality, degrees=0):
    suffix = "png" if modality == "color" else "exr"
    return f"Matterport3D/{name}_{modality}_0_Left_Down_{degrees}.0.{suffix}"


@pytest.fixture
def directory_3d60(write_paired_dataset, make_box_room):
    """The samples `a` and `b`, of which `b` has normals, in 3D60's channel order."""
    directory = write_paired_dataset(
        format_3d60_path("{}", "color"), format_3d60_path("{}", "depth"), hole=1e10
    )
    _, normals = make_box_room(32)
    x, y, z = np.moveaxis(normals, -1, 0)
    write_exr(directory / format_3d60_path("b", "normal"), np.dstack([-y, x, z]))
    return directory


def open_with_list(directory, text):
    list_file = directory / "test.txt"
    list_file.write_bytes(text.encode())
    return DatasetSource(directory, list_file=list_file).open("test")


def test_3d60_reads_listed_sample_with_normals(directory_3d60, make_box_room):
    image_path = "D:\\\\my sets\\\\" + format_3d60_path("b", "color")
    depth_path = "/elsewhere/" + format_3d60_path("b", "depth")
    dataset = open_with_list(directory_3d60, f"\ufeff{image_path} {depth_path}\r\n\r\n")
    assert dataset.list_indices() == [0]
    sample = dataset.read(0)
    assert np.isnan(sample.depth[0, 0])
    _, expected_normals = make_box_room(32)
    np.testing.assert_allclose(sample.normals[1:], expected_normals[1:], atol=1e-6)


def test_3d60_list_selects_rotated_copies(directory_3d60, make_box_room):
    angles = (0, 90, 180, 270)
    image_paths = [format_3d60_path("b", "color", degrees) for degrees in angles]
    dataset = open_with_list(directory_3d60, "\n".join(image_paths))
    assert [dataset.get_name(index) + ".png" for index in dataset.list_indices()] == image_paths
    stored_rgb = dataset.read(0).rgb
    for index, degrees in enumerate(angles):
        sample = dataset.read(index)
        np.testing.assert_array_equal(sample.rgb, np.roll(stored_rgb, 16 * index, axis=1))
        # A camera that yaws to the left sees the scene shifted to the right.
        depth, normals = make_box_room(32, camera_rotation=rotation(yaw=np.radians(degrees)))
        np.testing.assert_allclose(sample.depth[1:], depth[1:], rtol=1e-5)
        np.testing.assert_allclose(sample.normals[1:], normals[1:], atol=1e-6)
        assert sample.normals.dtype == np.float32


def test_3d60_without_list_has_no_rotated_copies(directory_3d60):
    assert DatasetSource(directory_3d60).open("test").list_indices() == [0, 1]


@pytest.mark.parametrize(("name", "degrees"), [("c", 0), ("c", 90), ("b", 45)])
def test_3d60_list_with_missing_image_is_rejected(directory_3d60, name, degrees):
    image_path = format_3d60_path(name, "color", degrees)
    with pytest.raises(InputError, match=f"{image_path} is not among"):
        open_with_list(directory_3d60, image_path)


def test_3d60_training_requires_list(directory_3d60):
    with pytest.raises(InputError, match="pass one as list_file; or use split='all'"):
        DatasetSource(directory_3d60).open("train")


def test_custom_layout_pairs_files_by_wildcards(write_paired_dataset):
    directory = write_paired_dataset(
        "rgb/{}/left.JPG", "depth/{}/z.png", scale=256, names=["[a]", "b c/d"]
    )
    (directory / "rgb/[a]/._left.JPG").write_bytes(b"macOS metadata")

    def open_dataset(rgb_pattern, depth_pattern):
        source = DatasetSource(
            directory, rgb_pattern=rgb_pattern, depth_pattern=depth_pattern, depth_scale=256
        )
        return source.open("test")

    with pytest.raises(InputError, match="2 images have no depth map"):
        open_dataset("rgb/**/*t.jpg", "depth/**/z*.png")
    dataset = open_dataset("rgb/**/left.jpg", "depth/**/z.png")
    names = [dataset.get_name(index) for index in dataset.list_indices()]
    assert names == ["rgb/[a]/left", "rgb/b c/d/left"]


def test_undetected_layout_suggests_patterns(tmp_path):
    with pytest.raises(InputError, match=r"rgb_pattern.*depth_pattern"):
        DatasetSource(tmp_path).open("test")


def test_unknown_layout_name_is_rejected(tmp_path):
    with pytest.raises(InputError, match="layout is 'kitti'; expected one of stanford2d3d"):
        DatasetSource(tmp_path, layout="kitti").open("test")

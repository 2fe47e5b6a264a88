"""The file names, depth units and splits of public datasets."""

import re
from collections.abc import Callable
from dataclasses import dataclass

# Plausible median depths in meters. A median outside the range indicates a wrong unit.
INDOOR_MEDIAN_DEPTH_RANGE = (0.5, 8.0)
GENERAL_MEDIAN_DEPTH_RANGE = (0.2, 80.0)

# The official split. All other houses are for training.
MATTERPORT3D_TEST_HOUSES = """
    2t7WUuJeko7 5ZKStnWn8Zo ARNzJeq3xxb RPmz2sHmrrY UwV83HsGsw3 Vt2qJdWjCF2 WYY7iVyf5p8 YFuZgdQ5vWj
    YVUC4YcDtcY fzynW3qQPVF gYvKGZ5eRqb gxdoqLR6rwA jtcxE69GiFV pa4otMbVnkk q9vSo1VnCiC rqfALeAoiTq
    wc2JMjhGNzB yqstnuAEVhm"""
MATTERPORT3D_VALIDATION_HOUSES = """
    2azQ1b91cZZ 8194nk5LbLH EU6Fwq7SyZv QUCTc6BB5sX TbHJrupSAjP X7HyMhZNoso Z6MFQCViBuw oLBMNvg9in8
    pLe4wQe7qrG x8F5xyUWy9e zsNo4HB9uLZ"""
STRUCTURED3D_FIRST_VALIDATION_SCENE = 3000
STRUCTURED3D_FIRST_TEST_SCENE = 3250


@dataclass(frozen=True)
class DatasetLayout:
    """How a dataset stores its files.

    A pattern matches the end of a path: `*` matches part of a name, and `**/` any directories.
    Files belong to one sample if their wildcards and their parent directories match the same text.
    """

    rgb_pattern: str
    depth_pattern: str
    normals_pattern: str | None = None
    ignore_regex: str | None = None
    """Matches the paths to exclude although they match a pattern."""
    depth_scale: float | None = None
    """The stored value of one meter. Integer files require it; floats default to meters."""
    min_depth: float = 0.0
    """In meters. A depth at or below it marks a missing value."""
    median_depth_range: tuple[float, float] = INDOOR_MEDIAN_DEPTH_RANGE
    """In meters. A median depth outside it indicates a wrong `depth_scale`."""
    normal_channels: tuple[int, int, int] = (1, 2, 3)
    """The 1-based channels that hold x, y and z. A negative number negates the channel."""
    get_split: Callable[[str], str | None] | None = None
    """Returns the split of the file at a path, or None if the path does not determine it."""
    requires_list_file: bool = False
    """Whether the splits are published only as list files."""
    get_rotated_paths: Callable[[str], dict[str, int]] | None = None
    """For an image's path, returns the paths by which list files refer to its rotated copies.

    The copies need not exist on disk. Each maps to its rotation to the right, in degrees.
    """


def _get_stanford2d3d_split(path: str) -> str:
    return "test" if re.search(r"/area_5[ab]?(_no_xyz)?/pano/", path) else "train"


def _get_matterport3d_split(path: str) -> str:
    parent_names = set(path.split("/")[-3:-1])  # The house is the parent or the grandparent.
    if parent_names.intersection(MATTERPORT3D_TEST_HOUSES.split()):
        return "test"
    if parent_names.intersection(MATTERPORT3D_VALIDATION_HOUSES.split()):
        return "validation"
    return "train"


def _get_structured3d_split(path: str) -> str | None:
    match = re.search(r"/scene_(\d+)/2D_rendering/", path)
    if not match:
        return None
    scene_index = int(match[1])
    if scene_index >= STRUCTURED3D_FIRST_TEST_SCENE:
        return "test"
    if scene_index >= STRUCTURED3D_FIRST_VALIDATION_SCENE:
        return "validation"
    return "train"


def _get_3d60_rotated_paths(image_path: str) -> dict[str, int]:
    """The name of a 3D60 file ends in its angle. The download holds only the `_0.0` files."""
    prefix, _, suffix = image_path.rpartition("_0.0")
    return {f"{prefix}_{degrees}.0{suffix}": degrees for degrees in (90, 180, 270)}


LAYOUTS = {
    "stanford2d3d": DatasetLayout(
        rgb_pattern="pano/rgb/*_domain_rgb.png",
        depth_pattern="pano/depth/*_domain_depth.png",
        depth_scale=512,
        get_split=_get_stanford2d3d_split,
    ),
    "matterport3d-unifuse": DatasetLayout(
        rgb_pattern="pano_skybox_color/*.jpg",
        depth_pattern="pano_depth/*.png",
        depth_scale=4000,
        get_split=_get_matterport3d_split,
    ),
    "matterport3d-bifuse": DatasetLayout(
        rgb_pattern="color.jpg",
        depth_pattern="depth.npy",
        min_depth=0.01,
        get_split=_get_matterport3d_split,
    ),
    "matterport3d-2k": DatasetLayout(
        rgb_pattern="*_rgb.png",
        depth_pattern="*_depth.dpt",
        get_split=_get_matterport3d_split,
    ),
    "3d60": DatasetLayout(
        rgb_pattern="*_color_0_Left_Down_0.0.png",
        depth_pattern="*_depth_0_Left_Down_0.0.exr",
        normals_pattern="*_normal_0_Left_Down_0.0.exr",
        normal_channels=(2, -1, 3),
        requires_list_file=True,
        get_rotated_paths=_get_3d60_rotated_paths,
    ),
    "structured3d": DatasetLayout(
        rgb_pattern="rgb_rawlight.png",
        depth_pattern="depth.png",
        ignore_regex=r"/2D_rendering/[^/]+/(perspective|panorama/(empty|simple))/",
        depth_scale=1000,
        get_split=_get_structured3d_split,
    ),
}

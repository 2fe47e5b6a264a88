"""The result of a prediction."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..errors import InputError, check_range
from ..exporters.formats import find_exporter
from ..exporters.source import ExportSource
from ..geometry.depth_panorama import DepthPanorama
from ..geometry.measurement import compute_scale_from_camera_height, estimate_camera_height
from ..geometry.point_map import POINT_CLOUD_HEIGHT, PointMap
from ..io.atomic import write_atomically
from ..sphere.pose import Pose
from ..sphere.rotation import compute_leveling_rotation
from ..sphere.window import FULL_SPHERE, Window


@dataclass(eq=False)
class Result:
    """Maps that are aligned with the input image pixel for pixel, in the image's frame.

    The frame is right-handed: x points to the image's center, y to the left and z up.
    `depth`, `normals` and `confidence` may be edited in place, so no derived value is cached.
    """

    rgb: np.ndarray = field(repr=False)
    """(H, W, 3) uint8, the input image. It is read-only if it was decoded from a file."""
    depth: np.ndarray
    """(H, W) float32 meters along the ray; inf is sky, and NaN is unknown."""
    normals: np.ndarray | None
    """(H, W, 3) float32 unit vectors that face the camera, or None if the model predicts none."""
    confidence: np.ndarray | None
    """(H, W) float32 from 0 to 1; higher where the depth is more likely to be accurate."""
    source: Path | None = None
    """The input file, which `save` refuses to replace."""
    window: Window = FULL_SPHERE
    """The angular bounds of each eye's maps."""
    eyes: int = 1
    """2 for stereo, whose maps are stacked vertically as in the input image."""
    up: np.ndarray | None = None
    """(3,) unit vector opposite to gravity in the image's frame, or None if the image is level."""

    @property
    def camera_height(self) -> float | None:
        """Meters from the camera to the ground plane in `depth`, or None if none is found."""
        return estimate_camera_height(self.to_panorama())

    def to_panorama(self, eye_index: int = 0) -> DepthPanorama:
        """Return views of one eye's maps, with the pose that rotates `up` to +z.

        Args:
            eye_index: 0 for the upper or only eye, and 1 for the lower eye of a stereo image.
        """
        check_range("eye_index", eye_index, 0, self.eyes - 1)
        eye_height = len(self.depth) // self.eyes
        rows = slice(eye_index * eye_height, (eye_index + 1) * eye_height)
        return DepthPanorama(
            rgb=self.rgb[rows],
            depth=self.depth[rows],
            normals=None if self.normals is None else self.normals[rows],
            confidence=None if self.confidence is None else self.confidence[rows],
            window=self.window,
            pose=Pose() if self.up is None else Pose(compute_leveling_rotation(self.up)),
        )

    def to_export_source(self, png_scale: float | None = None) -> ExportSource:
        """Return the input for exporters. Map files hold all eyes, and 3D files the upper eye."""
        return ExportSource(
            self.to_panorama(), maps=self, image_name=self._image_name, png_scale=png_scale
        )

    def scaled(self, factor: float) -> Result:
        """Return a result whose depth is multiplied by `factor`. The other maps are shared."""
        return replace(self, depth=self.depth * np.float32(factor))

    def scale_to_camera_height(self, camera_height: float) -> Result:
        """Return a result whose ground plane is `camera_height` meters below the camera.

        Raises:
            InputError: If no ground plane is found, or `camera_height` is not positive.
        """
        panorama = self.to_panorama()
        factor = compute_scale_from_camera_height(panorama, camera_height, self._image_name)
        return self.scaled(factor)

    def scan(self, height: int = POINT_CLOUD_HEIGHT) -> PointMap:
        """Return the upper eye's 3D points, leveled by `up` and, indoors, by the floor.

        Args:
            height: The angular resolution is at most that of a full panorama of this many rows.
        """
        return PointMap.from_panorama(self.to_panorama(), height).level_to_floor()

    def save(self, path: str | os.PathLike[str], *, png_scale: float | None = None) -> None:
        """Write one file atomically, in the format that its name selects.

        Args:
            path: `.ply` and `.laz` are point clouds, `.glb` is a mesh and `.jpg` a preview. `.exr`,
                `.npy` and `.png` hold depth, unless the name ends like `room.normals.exr`,
                `room.confidence.npy` or `room.plan.png`.
            png_scale: The stored value of one meter in a depth PNG. By default, the largest
                power of ten, up to 1000, at which the maximum finite depth fits in 16 bits.

        Raises:
            InputError: If the format is unknown, if the result lacks what the format holds, or if
                `path` is the input file.
            OSError: If the file cannot be written, such as in a directory that does not exist.
        """
        path = Path(path)
        if self._is_source_file(path):
            raise InputError(f"{path}: is the input image; choose another name")
        exporter = find_exporter(path)
        with write_atomically(path) as temporary_path:
            exporter.write(self.to_export_source(png_scale), temporary_path)

    @property
    def _image_name(self) -> str:
        return str(self.source or "the image")

    def _is_source_file(self, path: Path) -> bool:
        if self.source is None or not self.source.exists():
            return False
        return path.exists() and path.samefile(self.source)

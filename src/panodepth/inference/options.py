"""The options that describe an input image."""

from dataclasses import dataclass

import numpy as np

from ..errors import Hint, InputError, ParameterError, check_range
from ..io.image import ImageSource


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `predict`, `predict_video` and `predict_many`.

    Raises:
        InputError: If a value is out of range, or if `horizon` is given without `fov`.
    """

    camera_height: float | None = None
    """Meters from the ground to the lens, 0.01 to 1000. By default the network estimates scale."""
    fov: float | tuple[float, float] | None = None
    """A partial panorama's field of view: the horizontal angle, or `(horizontal, vertical)`.

    Each angle is from 30 to 360 degrees. With only the horizontal angle, pixels are square.
    """
    horizon: float | None = None
    """The horizon's distance from the top row, as a fraction of the height. Requires `fov`.

    The range is -2 to 3, and the default is 0.5. Outside 0 to 1, the horizon is outside the image.
    """
    stereo: bool = False
    """Whether two eyes are stacked vertically. Most stereo images are detected automatically."""
    mask: ImageSource | None = None
    """An image of the input's aspect ratio, black where the input is to be excluded.

    On a transparent layer, the painted pixels are excluded, whatever their color. On a mostly
    opaque layer, both the black pixels and the erased (transparent) pixels are excluded.
    """
    nadir: float | None = None
    """The radius to exclude around the nadir, 0 to 89 degrees, such as for a tripod."""
    level: bool = True
    """Whether to estimate and correct camera tilt. If false, the image is assumed to be level."""
    force: bool = False
    """Whether to accept an image that does not look like a stitched panorama."""

    def __post_init__(self) -> None:
        if self.camera_height is not None:
            check_range("camera_height", self.camera_height, minimum=0.01, maximum=1000)
        if self.horizon is not None:
            check_range("horizon", self.horizon, minimum=-2, maximum=3)
        if self.nadir is not None:
            check_range("nadir", self.nadir, minimum=0, maximum=89)
        if self.fov is not None:
            _check_fov(self.fov)
        elif self.horizon is not None:
            raise InputError(
                f"a horizon position of {self.horizon} needs a field of view",
                [Hint("also give {}", "fov")],
            )


def _check_fov(fov: float | tuple[float, float]) -> None:
    angles = np.ravel(fov).tolist()
    if len(angles) not in (1, 2):
        raise ParameterError("fov", fov, expected="one or two angles")
    for angle in angles:
        check_range("fov", angle, minimum=30, maximum=360)

"""The options of a rendered data set, their allowed values, and the presets."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, get_args

from ..datasets.sample import SPLITS
from ..errors import ParameterError, check_range
from ..io.image import MAX_HEIGHT
from .places import SCENE_TYPE_GROUPS, SCENE_TYPES

Variant = Literal["static", "traffic", "dynamic"]
Motion = Literal["scattered", "path", "fixed"]
NormalsFrame = Literal["camera", "world"]
CameraType = Literal["clean", "real"]

VARIANTS = get_args(Variant)
MOTIONS = get_args(Motion)
NORMALS_FRAMES = get_args(NormalsFrame)
CAMERA_TYPES = get_args(CameraType)
SCENE_TYPE_NAMES = (*SCENE_TYPE_GROUPS, *SCENE_TYPES)

MIN_HEIGHT = 16  # pixels; the width must exceed the denoiser's largest dilation
MAX_FRAME_COUNT = 100_000  # every pose of a scene is computed before its first frame
MIN_CAMERA_HEIGHT = 0.4  # meters; a lower camera would be rejected as too near the ground
MIN_DEPTH_LIMIT = 1  # meters; the smallest `max_depth`
MAX_LENGTH = 1000  # meters; beyond the extent of any scene


@dataclass(frozen=True)
class RenderConfig:
    """Everything except the assets that determines the samples of a data set.

    Raises:
        ParameterError: If a value is not allowed.
    """

    seed: int = 0
    height: int = 256
    """In pixels, of one eye. The width is twice that."""
    scene_type: str = "all"
    """One scene type, or a group: "all", "indoor" or "outdoor"."""
    variant: Variant = "dynamic"
    """With "traffic", scenes have vehicles and people; with "dynamic", varying light as well."""
    motion: Motion = "scattered"
    """With "path" or "fixed", the frames are a sequence: traffic moves, and the day passes."""
    frame_count: int = 3
    """The number of views of each scene."""
    stereo_baseline: float = 0.0
    """Meters between the eyes, which are stacked left over right; 0 for one eye."""
    normals_frame: NormalsFrame = "camera"
    max_depth: float | None = None
    """Meters. Greater depth, including the sky, is stored as this."""
    camera: CameraType = "clean"
    """With "real", images have camera artifacts. Training adds those itself."""
    split: str = SPLITS[0]
    """Splits with the same seed have no scene in common."""
    camera_height_range: tuple[float, float] | None = None
    """Meters. Heights are uniform in this range; by default, they are mostly near eye level."""

    def __post_init__(self) -> None:
        check_integer("seed", self.seed, minimum=0)
        check_integer("height", self.height, minimum=MIN_HEIGHT, maximum=MAX_HEIGHT)
        check_integer("frame_count", self.frame_count, minimum=1, maximum=MAX_FRAME_COUNT)
        check_range("stereo_baseline", self.stereo_baseline, minimum=0, maximum=MAX_LENGTH)
        _check_choice("scene_type", self.scene_type, SCENE_TYPE_NAMES)
        _check_choice("variant", self.variant, VARIANTS)
        _check_choice("motion", self.motion, MOTIONS)
        _check_choice("normals_frame", self.normals_frame, NORMALS_FRAMES)
        _check_choice("camera", self.camera, CAMERA_TYPES)
        _check_choice("split", self.split, SPLITS)
        if self.max_depth is not None and not MIN_DEPTH_LIMIT <= self.max_depth < float("inf"):
            expected = f"a finite value of at least {MIN_DEPTH_LIMIT}"
            raise ParameterError("max_depth", self.max_depth, expected)
        if self.camera_height_range is not None:
            low, high = self.camera_height_range
            if not MIN_CAMERA_HEIGHT <= low <= high <= MAX_LENGTH:
                expected = f"LOW <= HIGH, both from {MIN_CAMERA_HEIGHT} to {MAX_LENGTH}"
                raise ParameterError("camera_height_range", self.camera_height_range, expected)

    def to_manifest_entries(self) -> dict[str, Any]:
        """Return the options under their stored keys, with the types that JSON reads back."""
        height_range = self.camera_height_range
        return {
            "seed": self.seed,
            "height": self.height,
            "places": self.scene_type,
            "variant": self.variant,
            "motion": self.motion,
            "frames": self.frame_count,
            "stereo": self.stereo_baseline,
            "normals": self.normals_frame,
            "max_depth": self.max_depth,
            "camera": self.camera,
            "split": self.split,
            "camera_heights": None if height_range is None else list(height_range),
        }


def check_integer(parameter: str, value: object, minimum: int, maximum: int | None = None) -> None:
    """Raise `ParameterError` unless `value` is an `int` within the inclusive bounds."""
    if type(value) is not int or value < minimum:
        raise ParameterError(parameter, value, expected=f"an integer of at least {minimum}")
    if maximum is not None:
        check_range(parameter, value, minimum=minimum, maximum=maximum)


def _check_choice(parameter: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ParameterError(parameter, value, expected=f"one of {', '.join(choices)}")


@dataclass(frozen=True)
class Preset:
    """Arguments for `render_dataset`."""

    config: RenderConfig
    count: int
    validation_count: int = 0
    test_count: int = 0


PRESETS = {
    "default": Preset(RenderConfig(), count=100),
    "omnihorizon": Preset(
        RenderConfig(
            height=512,
            scene_type="outdoor",
            motion="path",
            frame_count=95,
            stereo_baseline=0.065,
            normals_frame="world",
            max_depth=150.0,
        ),
        count=20685,
        validation_count=3650,
        test_count=1520,
    ),
}

"""Estimation of the up vector, so that the network runs on a level image.

The vanishing point of the vertical edges gives the up vector to within about a degree. The search
for that point starts from the normal of the ground plane that the network predicts, which follows
most of the camera's tilt. If the image has no vertical edges, the ground normal itself is used,
provided that it reduces the amount of sky below the horizon.

All vectors are unit vectors in the input image's frame.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial

import numpy as np

from ..geometry.ground_plane import fit_ground_plane
from ..runtime.backend import InferenceBackend
from ..sphere.depth import log_depth_to_depth
from ..sphere.rays import get_cached_pixel_rays, normalize_vectors
from ..sphere.resample import subsample_image
from ..sphere.rotation import compute_leveling_rotation
from .preprocessing import PanoramaInput
from .vanishing_point import VanishingPointEstimator

Z_AXIS = np.array([0.0, 0.0, 1.0])
TILT_TOLERANCE = np.radians(2.5)  # the network was trained on tilts of this size
MAX_ITERATIONS = 3
ANALYSIS_HEIGHT = 64  # rows to which the network's maps are subsampled

# The score of a hypothesis. Mean confidence and ground tilt in radians have the weight 1.
EDGE_SUPPORT_WEIGHT = 2
SKY_BELOW_HORIZON_WEIGHT = 5
MISSING_GROUND_PENALTY = 0.5  # radians; replaces the ground tilt if there is no ground plane
HORIZON_MARGIN = 0.04  # sine of the angle below the horizon down to which sky is not penalized

# The proposal of the next hypothesis.
GROUND_TILT_EXTRAPOLATION = 1.3  # the predicted ground shows only part of the true tilt
SEARCH_RADII = np.radians([15, 7])  # a wide search can end at its border, away from any peak
MIN_SUPPORT_RATIO = 1.4  # the proposal's edge support / the current hypothesis's edge support
MIN_OUTDOOR_SKY_FRACTION = 0.25
# The limit on angle(proposal, ground normal) / angle(proposal, current up vector).
MAX_OUTDOOR_GROUND_ANGLE_RATIO = 0.8
MIN_SKY_FRACTION_CHANGE = 0.001  # a fraction of all pixels; a smaller change is noise

# The acceptance of the final hypothesis, by the ground tilt that remains.
PLAUSIBLE_GROUND_TILT = np.radians(6)  # a street's slope
MAX_GROUND_TILT = np.radians(15)
MAX_GROUND_TILT_RATIO = 0.7  # ground tilt after the rotation / ground tilt before it


class UpHypothesis:
    """The network's output for the input leveled by one up vector. Construction runs the network.

    Attributes:
        up: (3,) the assumed up vector, or None if the image is used as it is.
        rotation: (3, 3) from the input's frame to the frame of `output`, or None if `up` is None.
        output: The network's maps.
    """

    def __init__(
        self, network: InferenceBackend, panorama_input: PanoramaInput, up: np.ndarray | None
    ) -> None:
        self.up = up
        self.rotation = None if up is None else compute_leveling_rotation(up)
        self.output = network.run(panorama_input.to_network_input(self.rotation))
        self._stride = max(1, network.height // ANALYSIS_HEIGHT)
        self._rays = self._subsample_map(get_cached_pixel_rays(network.height))
        self._sky_logits = None
        self._sky_mask = np.zeros(self._rays.shape[:2], bool)
        if self.output.sky is not None:
            self._sky_logits = self._subsample_map(self.output.sky)
            self._sky_mask = self._sky_logits > 0

    @property
    def vertical_axis(self) -> np.ndarray:
        """`up`, or +z if `up` is None."""
        return Z_AXIS if self.up is None else self.up

    @property
    def sky_fraction(self) -> float:
        return float(self._sky_mask.mean())

    @cached_property
    def ground_normal(self) -> np.ndarray | None:
        """The normal of the predicted ground plane, or None if there is none."""
        depth = log_depth_to_depth(self._subsample_map(self.output.log_depth), self._sky_logits)
        normals = None if self.output.normals is None else self._subsample_map(self.output.normals)
        ground = fit_ground_plane(self._rays, depth, normals)
        if ground is None:
            return None
        return ground.normal if self.rotation is None else ground.normal @ self.rotation

    @property
    def ground_tilt(self) -> float:
        """Radians between the ground's normal and the vertical axis."""
        if self.ground_normal is None:
            return MISSING_GROUND_PENALTY
        return _compute_angle(self.ground_normal, self.vertical_axis)

    def compute_sky_fraction_below_horizon(self, up: np.ndarray) -> float:
        """Return the fraction of all pixels that are sky and lie below the horizon of `up`."""
        output_up = up if self.rotation is None else self.rotation @ up
        below_horizon = self._rays @ output_up < -HORIZON_MARGIN
        return float(np.mean(self._sky_mask & below_horizon))

    def compute_score(self, estimator: VanishingPointEstimator) -> float:
        """Return a score that rises with confidence, level ground and vertical edges."""
        up = self.vertical_axis
        mean_confidence = 0.0
        if self.output.confidence is not None and not self._sky_mask.all():
            mean_confidence = self._subsample_map(self.output.confidence)[~self._sky_mask].mean()
        edge_support = estimator.compute_support(up[None])[0] if estimator.is_peak(up) else 0.0
        return float(
            mean_confidence
            - self.ground_tilt
            + EDGE_SUPPORT_WEIGHT * edge_support
            - SKY_BELOW_HORIZON_WEIGHT * self.compute_sky_fraction_below_horizon(up)
        )

    def _subsample_map(self, values: np.ndarray) -> np.ndarray:
        return subsample_image(values, self._stride)


def estimate_up_vector(
    network: InferenceBackend,
    panorama_input: PanoramaInput,
    prior_up: np.ndarray | None,
    *,
    trust_prior: bool = False,
) -> UpHypothesis:
    """Return the hypothesis with the best score. The network runs once per tested hypothesis.

    Args:
        network: The network to run.
        panorama_input: The image to level.
        prior_up: (3,) an initial estimate, such as from GPano tags or the previous frame.
        trust_prior: Whether to start from `prior_up` without comparing it to the unrotated image.
    """
    estimator = VanishingPointEstimator(
        panorama_input.coarse_rgb, panorama_input.window, panorama_input.coarse_valid_mask
    )
    make_hypothesis = partial(UpHypothesis, network, panorama_input)
    get_unrotated_hypothesis = cache(partial(make_hypothesis, None))

    def is_better(candidate: UpHypothesis, current: UpHypothesis) -> bool:
        return candidate.compute_score(estimator) > current.compute_score(estimator)

    if prior_up is None or _compute_angle(prior_up, Z_AXIS) <= TILT_TOLERANCE:
        best = get_unrotated_hypothesis()
    else:
        best = make_hypothesis(prior_up)
        if not trust_prior and not is_better(best, get_unrotated_hypothesis()):
            best = get_unrotated_hypothesis()

    is_refined = False
    for _ in range(MAX_ITERATIONS):
        up = _propose_up_vector(best, estimator)
        if up is None or _compute_angle(up, best.vertical_axis) < TILT_TOLERANCE:
            break
        is_level = _compute_angle(up, Z_AXIS) < TILT_TOLERANCE
        candidate = get_unrotated_hypothesis() if is_level else make_hypothesis(up)
        if not is_better(candidate, best):
            break
        best = candidate
        is_refined = True

    if not is_refined or best.ground_normal is None:
        return best
    if is_ground_tilt_acceptable(best.ground_tilt, lambda: get_unrotated_hypothesis().ground_tilt):
        return best
    return get_unrotated_hypothesis()


def is_ground_tilt_acceptable(ground_tilt: float, get_unrotated_tilt: Callable[[], float]) -> bool:
    """Whether a rotation leaves the ground level enough for the edges to have been vertical.

    Args:
        ground_tilt: The ground tilt after the rotation, in radians.
        get_unrotated_tilt: Returns the ground tilt of the unrotated image, in radians. This
            function may run the network, so it is called only if needed.
    """
    if ground_tilt < PLAUSIBLE_GROUND_TILT:
        return True
    return ground_tilt < min(MAX_GROUND_TILT, MAX_GROUND_TILT_RATIO * get_unrotated_tilt())


def _propose_up_vector(
    current: UpHypothesis, estimator: VanishingPointEstimator
) -> np.ndarray | None:
    """Return the next up vector to try, or None if there is no evidence for a better vector."""
    current_up = current.vertical_axis
    ground_normal = current_up if current.ground_normal is None else current.ground_normal
    ground_offset = ground_normal - current_up
    search_center = normalize_vectors(current_up + GROUND_TILT_EXTRAPOLATION * ground_offset)
    for radius in SEARCH_RADII:
        up = estimator.find_vanishing_point(search_center, radius)
        if not estimator.is_peak(up):
            continue
        # Outdoors, buildings may be slanted, but the predicted ground follows a real tilt closely.
        is_outdoors = current.sky_fraction >= MIN_OUTDOOR_SKY_FRACTION
        if is_outdoors and not _is_confirmed_by_ground(up, current):
            return None
        support, current_support = estimator.compute_support(np.array([up, current_up]))
        return up if support > MIN_SUPPORT_RATIO * current_support else None
    # Sloping ground looks like a tilt, so its normal must also halve the sky below the horizon.
    current_fraction = current.compute_sky_fraction_below_horizon(current_up)
    new_fraction = current.compute_sky_fraction_below_horizon(ground_normal)
    return ground_normal if new_fraction + MIN_SKY_FRACTION_CHANGE < current_fraction / 2 else None


def _is_confirmed_by_ground(up: np.ndarray, current: UpHypothesis) -> bool:
    """Whether `up` is clearly closer to the ground normal than to the current up vector."""
    if current.ground_normal is None:
        return False
    max_angle = MAX_OUTDOOR_GROUND_ANGLE_RATIO * _compute_angle(up, current.vertical_axis)
    return _compute_angle(up, current.ground_normal) < max_angle


def _compute_angle(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.arccos(np.clip(first @ second, -1, 1)))

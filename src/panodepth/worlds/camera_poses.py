"""Random camera heights, poses and walking paths that keep clear of a scene's surfaces."""

import math

import numpy as np

from ..sphere.icosphere import compute_face_centers
from ..sphere.rotation import rotation
from .random_sampler import RandomSampler
from .renderer.compilation import CompiledScene
from .renderer.path_tracer import CameraPose
from .renderer.vectors import Vector3

# A network takes its scale from the camera heights that it was trained on, so they must cover
# those of real photos.
AERIAL_PROBABILITY = 0.03  # for an outdoor camera
AERIAL_HEIGHT_RANGE = (4, 60)  # meters; from a pole to a drone
VEHICLE_PROBABILITY = 0.7  # for a camera on a road
VEHICLE_HEIGHT_RANGE = (2.0, 2.9)  # meters; a mast on the roof of a car or a van
TILT_SIGMAS = (0, 0.005, 0.02)  # radians of pitch and roll; equally likely

# The conditions for a valid camera position.
MIN_SURFACE_DISTANCE = 0.28  # meters; nearer surfaces would fill much of the view
MIN_MEDIAN_DISTANCE = 0.8  # meters; rejects the inside of furniture
MIN_GROUND_DISTANCE = 0.35  # meters
MIN_OUTDOOR_SKY_FRACTION = 0.02  # with less, and a surface overhead, it is inside a solid
PROBE_SUBDIVISION_LEVEL = 2  # of the icosphere whose faces give the directions to test
UP_AND_DOWN = np.array([(0, 0, 1), (0, 0, -1)])

# Walking paths.
INDOOR_STEP_LENGTH = 0.08  # meters per frame
OUTDOOR_STEP_LENGTH = 0.3
LOOKAHEAD_STEP_COUNT = 5  # a direction must be free for this many steps
MAX_STEP_HEIGHT = 0.3  # meters; allows stairs and curbs, but not furniture
YAW_RATE_DECAY = 0.9  # per frame
MAX_YAW_ACCELERATION = 0.015  # radians per frame squared
DETOUR_ANGLES = sorted(np.arange(-21, 22) * 0.15, key=abs)  # radians; the smallest is tried first


def sample_tripod_height(sampler: RandomSampler, is_indoor: bool) -> float:
    """Return the meters above the ground of a camera that is hand-held or on a tripod."""
    if is_indoor:
        eye_level = float(sampler.rng.normal(1.48, 0.15))
        overhead = sampler.sample_uniform(1.7, 2.15)
    else:
        eye_level = float(sampler.rng.normal(1.65, 0.2))
        overhead = sampler.sample_uniform(2, 2.8)
    chest_level = sampler.sample_uniform(0.9, 1.4)
    knee_level = sampler.sample_uniform(0.4, 0.9)
    return sampler.choose_weighted_item(
        {eye_level: 13, chest_level: 4, knee_level: 0.7, overhead: 2.3}
    )


def sample_camera_height(sampler: RandomSampler, is_indoor: bool, is_on_road: bool) -> float:
    """Return the meters above the ground of a camera on a tripod, a vehicle or a drone."""
    if not is_indoor and sampler.sample_bool(AERIAL_PROBABILITY):
        return sampler.sample_log_uniform(*AERIAL_HEIGHT_RANGE)
    if is_on_road and sampler.sample_bool(VEHICLE_PROBABILITY):
        return sampler.sample_uniform(*VEHICLE_HEIGHT_RANGE)
    return sample_tripod_height(sampler, is_indoor)


def sample_camera_pose(
    sampler: RandomSampler, scene: CompiledScene, position: Vector3, *, is_indoor: bool
) -> CameraPose | None:
    """Return a nearly level pose at `position`, or None if that is inside or near a surface."""
    if _measure_valid_height(scene, position, is_indoor) is None:
        return None
    pitch, roll = sampler.rng.normal(0, sampler.choose_item(TILT_SIGMAS), size=2)
    return CameraPose(position, rotation(sampler.sample_angle(), pitch, roll))


def sample_walking_path(
    sampler: RandomSampler,
    scene: CompiledScene,
    start: CameraPose,
    *,
    frame_count: int,
    is_indoor: bool,
) -> list[CameraPose]:
    """Return a smooth random walk from `start`, at a constant height above the ground.

    The camera steers around obstacles, and stays where it is if no direction is free.
    """
    _, height = scene.compute_ray_distances(start.position, UP_AND_DOWN).tolist()
    position = start.position
    yaw = math.atan2(start.rotation[1, 0], start.rotation[0, 0])
    yaw_rate = 0.0
    poses = [start]
    while len(poses) < frame_count:
        yaw_acceleration = sampler.sample_uniform(-MAX_YAW_ACCELERATION, MAX_YAW_ACCELERATION)
        yaw_rate = YAW_RATE_DECAY * yaw_rate + yaw_acceleration
        for detour_angle in DETOUR_ANGLES:
            next_yaw = yaw + yaw_rate + detour_angle
            next_position = _try_step(
                scene, position, yaw=next_yaw, height=height, is_indoor=is_indoor
            )
            if next_position is not None:
                position = next_position
                yaw = next_yaw
                break
        poses.append(CameraPose(position, rotation(yaw)))
    return poses


def _try_step(
    scene: CompiledScene, position: Vector3, *, yaw: float, height: float, is_indoor: bool
) -> Vector3 | None:
    """Return the position one step toward `yaw` and `height` above the ground; None if invalid."""
    step_length = INDOOR_STEP_LENGTH if is_indoor else OUTDOOR_STEP_LENGTH
    forward = rotation(yaw)[:, 0]
    free_distance = scene.compute_ray_distances(position, forward[None])[0]
    if free_distance <= LOOKAHEAD_STEP_COUNT * step_length + MIN_SURFACE_DISTANCE:
        return None
    x, y, z = (position + forward * step_length).tolist()
    new_height = _measure_valid_height(scene, (x, y, z), is_indoor)
    if new_height is None or not abs(new_height - height) < MAX_STEP_HEIGHT:
        return None
    next_position = (x, y, z + height - new_height)
    if _measure_valid_height(scene, next_position, is_indoor) is None:
        return None
    return next_position


def _measure_valid_height(scene: CompiledScene, position: Vector3, is_indoor: bool) -> float | None:
    """Return the meters to the surface below `position`, or None if no camera can be there."""
    distances = scene.compute_ray_distances(position, compute_face_centers(PROBE_SUBDIVISION_LEVEL))
    distance_up, distance_down = scene.compute_ray_distances(position, UP_AND_DOWN).tolist()
    if (
        distances.min() < MIN_SURFACE_DISTANCE
        or np.median(distances) < MIN_MEDIAN_DISTANCE
        or distance_down < MIN_GROUND_DISTANCE
    ):
        return None
    sky_fraction = np.isinf(distances).mean()
    if is_indoor and sky_fraction > 0:
        return None
    if not is_indoor and distance_up < math.inf and sky_fraction < MIN_OUTDOOR_SKY_FRACTION:
        return None
    return distance_down

"""People close to the camera: the photographer, companions and crowds."""

import math

import numpy as np

from ..renderer.compilation import CompiledScene
from ..renderer.vectors import Vector3
from ..sampling import SceneSampler
from ..stage import DynamicScene

BYSTANDER_PROBABILITY = 0.14  # for each camera
GROUP_SIZES = (1, 2, 3, 10)  # equally likely; a person without free space is omitted
DISTANCE_RANGE = (0.65, 4)  # meters from the camera; the minimum is an arm's length
BODY_CLEARANCE = 0.4  # meters between a person's center and the surface behind them
MAX_GROUND_STEP = 0.15  # meters between the ground under the camera and under a person
MAX_CAMERA_HEIGHT = 2.2  # meters; higher cameras are on vehicles or in the air
DOWN = np.array([(0.0, 0.0, -1.0)])


def add_bystanders(
    sampler: SceneSampler,
    scene: DynamicScene,
    *,
    obstacles: CompiledScene,
    camera_position: Vector3,
) -> None:
    """With `BYSTANDER_PROBABILITY`, add actors to `scene` around `camera_position`.

    `obstacles` is the compiled static geometry of `scene`.
    """
    camera_height = float(obstacles.compute_ray_distances(camera_position, DOWN)[0])
    if not sampler.sample_bool(BYSTANDER_PROBABILITY) or camera_height > MAX_CAMERA_HEIGHT:
        return
    for _ in range(sampler.choose_item(GROUP_SIZES)):
        azimuth = sampler.sample_angle()
        distance = sampler.sample_log_uniform(*DISTANCE_RANGE)
        direction = np.array([math.cos(azimuth), math.sin(azimuth), 0])
        free_distance = obstacles.compute_ray_distances(camera_position, direction[None])[0]
        if free_distance < distance + BODY_CLEARANCE:
            continue
        x, y, z = (camera_position + direction * distance).tolist()
        height_above_ground = float(obstacles.compute_ray_distances((x, y, z), DOWN)[0])
        if abs(height_above_ground - camera_height) < MAX_GROUND_STEP:
            frame = scene.create_frame(x, y, z - height_above_ground, yaw=sampler.sample_angle())
            scene.add_random_prop(sampler, "person", frame)

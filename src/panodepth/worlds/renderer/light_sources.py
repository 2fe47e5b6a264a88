"""The sun, the sky and lamps in the form that kernels read, and the direct light from each."""

import math
from typing import NamedTuple

import numpy as np

from ...sphere.resample import sample_nearest
from ..scene.builder import Lamp
from .intersection import Hit, SceneArrays, is_occluded
from .vectors import (
    ZERO_VECTOR,
    Vector3,
    add_scaled,
    dot,
    kernel,
    load_vector,
    multiply_vectors,
    normalize_vector,
    sample_unit_ball,
    sample_unit_interval,
    scale_vector,
)

# Offsets in a lamp record, which holds the fields of a `Lamp` in order.
LAMP_CENTER = 0  # x, y, z
LAMP_HALF_EXTENT = 3  # x, y, z
LAMP_COLOR = 6  # red, green, blue
LAMP_GREEN = 7  # used as the lamp's luminance
LAMP_DIRECTION = 9  # x, y, z
LAMP_MIN_X = 12
LAMP_MAX_X = 13
LAMP_MIN_Y = 14
LAMP_MAX_Y = 15
LAMP_RECORD_LENGTH = 16

SUN_DISTANCE = 1e4  # meters; the length of a shadow ray, beyond the extent of any scene
FALLOFF_EPSILON = 0.3  # square meters; bounds the irradiance next to a lamp
ALMOST_HALF = 0.49999  # keeps the index for a coordinate of exactly 1 inside the sky map


class Lighting(NamedTuple):
    """All light in a scene. Colors are linear RGB."""

    lamps: np.ndarray  # (L, LAMP_RECORD_LENGTH) from `lamps_to_records`
    sun_direction: Vector3  # unit vector toward the sun
    sun_color: Vector3
    ambient_color: Vector3  # approximates the second and later bounces
    emission_color: Vector3  # of emissive materials
    fog_color: Vector3
    fog_density: float  # extinction per meter
    sky_map: np.ndarray  # (S, S, 3) radiance, from `equirectangular_to_octahedral`


def lamps_to_records(lamps: list[Lamp]) -> np.ndarray:
    """Return an (L, LAMP_RECORD_LENGTH) float32 array."""
    records = [
        (*lamp.center, *lamp.half_extent, *lamp.color, *lamp.direction, *lamp.bounds)
        for lamp in lamps
    ]
    return np.array(records, np.float32).reshape(-1, LAMP_RECORD_LENGTH)


def equirectangular_to_octahedral(panorama: np.ndarray) -> np.ndarray:
    """Resample (H, W, 3) to an (H, H, 3) octahedral map, whose lookup needs no trigonometry."""
    size = len(panorama)
    y, x = (np.mgrid[:size, :size] + 0.5) / size * 2 - 1
    z = 1 - np.abs(x) - np.abs(y)
    fold = np.maximum(-z, 0)  # The lower hemisphere is folded out into the map's corners.
    directions = np.stack([x - np.copysign(fold, x), y - np.copysign(fold, y), z], axis=-1)
    return sample_nearest(panorama, directions).astype(np.float32)


@kernel
def get_sky_radiance(lighting: Lighting, direction: Vector3) -> Vector3:
    l1_norm = abs(direction[0]) + abs(direction[1]) + abs(direction[2])
    x, y, z = scale_vector(direction, 1 / l1_norm)
    if z < 0:
        x -= math.copysign(z, -x)
        y -= math.copysign(z, -y)
    half_size = len(lighting.sky_map) * ALMOST_HALF
    return load_vector(lighting.sky_map[int((y + 1) * half_size), int((x + 1) * half_size)])


@kernel
def compute_sun_irradiance(
    scene: SceneArrays, ray_buffer: np.ndarray, lighting: Lighting, hit: Hit
) -> Vector3:
    cosine = dot(hit.normal, lighting.sun_direction)
    if cosine <= 0 or lighting.sun_color[0] == 0:
        return ZERO_VECTOR
    if is_occluded(scene, ray_buffer, hit.point, lighting.sun_direction, max_distance=SUN_DISTANCE):
        return ZERO_VECTOR
    return scale_vector(lighting.sun_color, cosine)


@kernel
def sample_lamp_irradiance(
    scene: SceneArrays, ray_buffer: np.ndarray, lighting: Lighting, hit: Hit
) -> Vector3:
    """Return the irradiance from all lamps whose bounds contain the hit.

    One shadow ray decides for all of them. Its lamp is selected by reservoir sampling, with a
    probability proportional to the lamp's contribution.
    """
    irradiance = ZERO_VECTOR
    total_luminance = 0.0
    selected_index = -1
    random_value = sample_unit_interval()
    x, y, _ = hit.point
    for index in range(len(lighting.lamps)):
        lamp = lighting.lamps[index]
        if not (
            lamp[LAMP_MIN_X] <= x <= lamp[LAMP_MAX_X] and lamp[LAMP_MIN_Y] <= y <= lamp[LAMP_MAX_Y]
        ):
            continue
        offset = add_scaled(load_vector(lamp, LAMP_CENTER), hit.point, -1.0)
        half_extent = load_vector(lamp, LAMP_HALF_EXTENT)
        beam_axis = load_vector(lamp, LAMP_DIRECTION)
        direction = normalize_vector(offset)
        falloff = dot(offset, offset) + dot(half_extent, half_extent) + FALLOFF_EPSILON
        beam_gain = max(0.0, 1 - dot(beam_axis, beam_axis) - dot(beam_axis, direction))
        weight = max(0.0, dot(hit.normal, direction)) * beam_gain / falloff
        if weight > 0:
            irradiance = add_scaled(irradiance, load_vector(lamp, LAMP_COLOR), weight)
            total_luminance += weight * lamp[LAMP_GREEN]
            probability = weight * lamp[LAMP_GREEN] / total_luminance
            # Each branch rescales `random_value` to [0, 1), so that one draw serves all lamps.
            if random_value < probability:
                selected_index = index
                random_value /= probability
            else:
                random_value = (random_value - probability) / (1 - probability)
    if selected_index < 0:
        return ZERO_VECTOR

    lamp = lighting.lamps[selected_index]
    jitter = multiply_vectors(load_vector(lamp, LAMP_HALF_EXTENT), sample_unit_ball())
    target = add_scaled(load_vector(lamp, LAMP_CENTER), jitter)
    shadow_ray = add_scaled(target, hit.point, -1.0)
    if is_occluded(scene, ray_buffer, hit.point, shadow_ray, max_distance=1.0):
        return ZERO_VECTOR
    return irradiance

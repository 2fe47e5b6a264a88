"""Random lighting for a time of day: the sun, the sky, ambient light, lamps and fog."""

from typing import NamedTuple

import cv2
import numpy as np

from ..sphere.rays import angles_to_rays, compute_pixel_rays
from .assets.skies import SKY_HEIGHT
from .assets.textures import GAMMA_TO_LINEAR, generate_noise
from .renderer.light_sources import Lighting, equirectangular_to_octahedral, lamps_to_records
from .renderer.vectors import Vector3
from .sampling import SceneSampler
from .scene.builder import Scene

SUNRISE_HOUR = 6
DAY_HOURS = 12
NIGHT_BRIGHTNESS_RANGE = (0.01, 0.1)  # of the sky, relative to the day
MAX_NIGHT_DAYLIGHT = 0.5  # below this daylight, outdoor lamps are on
NIGHT_AMBIENT_COLOR = (0.04, 0.03, 0.02)  # from distant lamps
MAX_OUTDOOR_LAMP_COUNT = 16  # those nearest to the origin; each one costs time at every hit
FOG_DENSITY_RANGE = (5e-5, 1.5e-3)  # per meter
FOG_COLOR_ROW_OFFSET = 6  # the fog has the color of the sky this many rows above the horizon
WINDOW_PHOTO_PROBABILITY = 0.85  # that windows show one of the library's photos, not a sky
UNIFORM_LIGHT_PROBABILITY = 0.08  # indoors; as in exposure-fused photos and simple renders
PHOTOGRAPHED_SKY_PROBABILITY = 0.5
MAX_PANORAMA_SHIFT = 999  # columns; about the width of the library's photos
# Relative to the mean of all channels. A sky of one pure color would remove all other colors.
MIN_SKY_CHANNEL_MEAN = 0.45


class Sun(NamedTuple):
    direction: np.ndarray  # (3,) unit vector toward it
    color: np.ndarray  # (3,); zero if it is overcast or below the horizon
    is_sky_clear: bool
    redness: float  # 1 at the horizon, and near 0 high above it
    daylight: float  # 1 above the horizon; falls to 0 during twilight


def sample_lighting(sampler: SceneSampler, scene: Scene, hour: float) -> Lighting:
    """Return the lighting at `hour`, from 0 to 24. The sun is above the horizon from 6 to 18.

    The random draws do not depend on `hour`, so equal samplers give the same weather all day.
    """
    sun = _sample_sun(sampler, hour, clear_sky_probability=0.3 if scene.is_indoor else 0.6)
    if sampler.library.skies and sampler.sample_bool(PHOTOGRAPHED_SKY_PROBABILITY):
        sky = _sample_photographed_sky(sampler)
    else:
        sky = _sample_procedural_sky(sampler, sun)
    sky_brightness = max(sun.daylight, sampler.sample_log_uniform(*NIGHT_BRIGHTNESS_RANGE))

    if scene.is_indoor:
        if sampler.library.photos and sampler.sample_bool(WINDOW_PHOTO_PROBABILITY):
            sky = _sample_window_view(sampler)
        sky = sky * sampler.sample_log_uniform(0.6, 8) * sky_brightness
        ambient_color = np.array(sampler.materials.sample_white_color())
        ambient_color *= sampler.sample_log_uniform(0.1, 0.7)
        lamps = scene.lamps
        if sampler.sample_bool(UNIFORM_LIGHT_PROBABILITY):
            ambient_color = ambient_color * 2 + 0.5
            lamps = []
        emission = 1.0
        fog_density = 0.0
    else:
        sky = sky * sky_brightness
        ambient_color = 0.22 * sky.mean((0, 1)) + 0.05 * sun.color
        if sun.daylight < MAX_NIGHT_DAYLIGHT:
            ambient_color += NIGHT_AMBIENT_COLOR
            lamps = sorted(scene.lamps, key=lambda lamp: np.hypot(*lamp.center[:2]))
            lamps = lamps[:MAX_OUTDOOR_LAMP_COUNT]
            emission = 0.5
        else:
            lamps = []
            emission = 0.0
        fog_density = sampler.sample_log_uniform(*FOG_DENSITY_RANGE)

    return Lighting(
        lamps=lamps_to_records(lamps),
        sun_direction=_array_to_vector(sun.direction),
        sun_color=_array_to_vector(sun.color),
        ambient_color=_array_to_vector(ambient_color),
        emission_color=(emission, emission, emission),
        fog_color=_array_to_vector(sky[len(sky) // 2 - FOG_COLOR_ROW_OFFSET].mean(0)),
        fog_density=fog_density,
        sky_map=equirectangular_to_octahedral(sky),
    )


def _array_to_vector(array: np.ndarray) -> Vector3:
    x, y, z = array.tolist()
    return x, y, z


def _sample_sun(sampler: SceneSampler, hour: float, clear_sky_probability: float) -> Sun:
    angle_since_sunrise = (hour - SUNRISE_HOUR) / DAY_HOURS * np.pi
    noon_elevation = sampler.sample_uniform(0.5, 1.3)  # radians
    elevation = np.sin(angle_since_sunrise) * noon_elevation
    azimuth = sampler.sample_angle() + angle_since_sunrise
    is_sky_clear = sampler.sample_bool(clear_sky_probability)
    intensity = sampler.sample_log_uniform(0.8, 4.5)
    redness = np.exp(-4 * abs(elevation))
    if is_sky_clear and elevation > 0:
        color = np.array([1, 0.93 - 0.3 * redness, 0.8 - 0.55 * redness]) * intensity
    else:
        color = np.zeros(3)
    return Sun(
        direction=angles_to_rays(np.array(elevation), np.array(azimuth)),
        color=color,
        is_sky_clear=is_sky_clear,
        redness=redness,
        daylight=np.clip(1 + 6 * elevation, 0, 1) ** 2,
    )


def _sample_rotated_panorama(sampler: SceneSampler, panoramas: list[np.ndarray]) -> np.ndarray:
    panorama = sampler.choose_item(panoramas)
    return np.roll(panorama, sampler.sample_integer(0, MAX_PANORAMA_SHIFT), axis=1)


def _sample_window_view(sampler: SceneSampler) -> np.ndarray:
    """Return the (H, W, 3) radiance of the surroundings of a building."""
    panorama = _sample_rotated_panorama(sampler, sampler.library.photos)
    radiance = GAMMA_TO_LINEAR[panorama[::2, ::2]]
    return radiance / radiance.mean() * 0.6


def _sample_photographed_sky(sampler: SceneSampler) -> np.ndarray:
    """Return (H, W, 3) radiance with a mean near 1."""
    sky = GAMMA_TO_LINEAR[_sample_rotated_panorama(sampler, sampler.library.skies)]
    channel_deficits = (MIN_SKY_CHANNEL_MEAN - sky.mean((0, 1)) / sky.mean()).clip(min=0)
    sky = sky + channel_deficits * sky.mean(2, keepdims=True)
    return sky / sky.mean() * sampler.sample_uniform(0.6, 1.3)


def _sample_procedural_sky(sampler: SceneSampler, sun: Sun) -> np.ndarray:
    """Return (H, W, 3) radiance with a mean near 1: a gradient, clouds and the sun's glow."""
    rays = compute_pixel_rays(SKY_HEIGHT)
    sin_elevations = np.abs(rays[..., 2:])  # The lower hemisphere mirrors the upper.
    sample_color = sampler.materials.sample_color
    zenith = np.array(sample_color(hue=(0.56, 0.63), saturation=(0.25, 0.7), value=(0.7, 1)))
    horizon_hue = sampler.choose_item([(0.53, 0.6), (0.03, 0.14)])  # blue or orange
    horizon = np.array(sample_color(hue=horizon_hue, saturation=(0.02, 0.3), value=(0.9, 1)))
    horizon *= (1, 1 - 0.3 * sun.redness, 1 - 0.5 * sun.redness)
    horizon_weights = np.exp(-sin_elevations * sampler.sample_uniform(2, 7))
    sky = zenith + (horizon - zenith) * horizon_weights

    # The clouds are noise on a nearly horizontal plane.
    plane_points = rays[..., :2] / (sin_elevations + 0.15) * sampler.sample_uniform(15, 60)
    x, y = np.moveaxis(plane_points, -1, 0).astype(np.float32)
    noise = generate_noise(sampler.rng, slope=sampler.sample_uniform(1.5, 2)).astype(np.float32)
    density = cv2.remap(noise, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)[..., None]
    edge_sharpness = sampler.sample_uniform(0.5, 2)
    coverage_range = (-3, 0.3) if sun.is_sky_clear else (0, 4)
    opacity = np.clip(density * edge_sharpness + sampler.sample_uniform(*coverage_range), 0, 1)
    cloud_radiance = (1 - sampler.sample_uniform(0.03, 0.2) * density).clip(min=0.2)
    sky = sky + opacity * (cloud_radiance - sky)

    disk_sharpness = sampler.sample_log_uniform(200, 2000)
    if sun.is_sky_clear:
        cosine_distances = 1 - (rays @ sun.direction)[..., None]
        halo = 0.5 * np.exp(-cosine_distances * 15)
        disk = 6 * np.exp(-cosine_distances * disk_sharpness)
        sky = sky + (halo + disk)
    return sky * sampler.sample_log_uniform(0.8, 2.5)

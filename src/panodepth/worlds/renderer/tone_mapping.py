"""A random camera response: white balance, exposure, bloom and a tone curve."""

import cv2
import numpy as np

from ...sphere.rays import compute_latitudes
from ..random_sampler import RandomSampler

METERING_STRIDE = 4  # pixels
RADIANCE_EPSILON = 1e-4  # keeps the logarithm of black finite
WHITE_BALANCE_STRENGTH_RANGE = (0, 0.5)  # 1 would make the mean color gray
LOCAL_EXPOSURE_STRENGTH_RANGE = (0, 0.5)  # 1 would make all regions equally bright
SHADOW_OFFSET = 0.03  # relative to the mean radiance; limits the local gain in dark regions
# The geometric mean of the exposed radiance. Interiors are usually exposed more brightly.
INDOOR_EXPOSURE_RANGE = (0.14, 0.52)
OUTDOOR_EXPOSURE_RANGE = (0.11, 0.36)
BLOOM_PROBABILITY = 0.5
BLOOM_STRENGTH_RANGE = (0.02, 0.25)  # the scattered fraction of the light above the white level
BLOOM_SIGMA_RANGE = (0.006, 0.05)  # fractions of the image height: 1° to 9°
MAX_BLOOM_RADIANCE = 12.0  # in units of the white level; unclipped, the sun would veil the image
HIGHLIGHT_COMPRESSION_RANGE = (0, 0.9)  # 0 is a linear curve, and 1 about Reinhard's
GAMMA_RANGE = (1.9, 2.4)


def tone_map_radiance(
    sampler: RandomSampler, eye_radiances: list[np.ndarray], is_indoor: bool
) -> list[np.ndarray]:
    """Convert each eye's (H, W, 3) linear radiance to uint8, with settings metered on the first."""
    exposed = _apply_auto_exposure(sampler, np.array(eye_radiances), is_indoor)
    if sampler.sample_bool(BLOOM_PROBABILITY):
        strength = sampler.sample_log_uniform(*BLOOM_STRENGTH_RANGE)
        relative_sigma = sampler.sample_log_uniform(*BLOOM_SIGMA_RANGE)
        for eye in exposed:
            eye += strength * _compute_bloom(eye, relative_sigma)
    compression = sampler.sample_uniform(*HIGHLIGHT_COMPRESSION_RANGE)
    compressed = exposed * (1 + 0.3 * compression) / (1 + compression * exposed)
    gamma = sampler.sample_uniform(*GAMMA_RANGE)
    encoded = compressed.clip(0, 1) ** (1 / gamma)
    return list((encoded * 255 + 0.5).astype(np.uint8))


def _apply_auto_exposure(
    sampler: RandomSampler, radiance: np.ndarray, is_indoor: bool
) -> np.ndarray:
    """Return (eyes, H, W, 3) `radiance`, white balanced and scaled to a white level of 1."""
    _, height, width, _ = radiance.shape
    metered = radiance[0, ::METERING_STRIDE, ::METERING_STRIDE] + RADIANCE_EPSILON
    row_areas = np.cos(compute_latitudes(len(metered)))
    row_weights = row_areas / row_areas.sum()
    mean_color = np.exp(row_weights @ np.log(metered).mean(1))  # geometric
    mean_radiance = mean_color.mean()
    balance_strength = sampler.sample_uniform(*WHITE_BALANCE_STRENGTH_RANGE)
    channel_gains = (mean_radiance / mean_color) ** balance_strength

    # A smooth gain that brightens dark regions imitates exposure fusion.
    log_brightness = np.log(metered.mean(2) / mean_radiance + SHADOW_OFFSET)
    local_log_brightness = _blur_across_seam(log_brightness, sigma=len(metered) / 12)  # 15°
    local_strength = sampler.sample_uniform(*LOCAL_EXPOSURE_STRENGTH_RANGE)
    local_gains = cv2.resize(np.exp(-local_strength * local_log_brightness), (width, height))

    exposure_range = INDOOR_EXPOSURE_RANGE if is_indoor else OUTDOOR_EXPOSURE_RANGE
    exposure = sampler.sample_log_uniform(*exposure_range)
    global_gains = (channel_gains * exposure / mean_radiance).astype(np.float32)
    return radiance * local_gains[..., None] * global_gains


def _compute_bloom(exposed: np.ndarray, relative_sigma: float) -> np.ndarray:
    """Return the light that a lens scatters from overexposed pixels.

    `relative_sigma` is a fraction of the image height.
    """
    height, width, _ = exposed.shape
    excess = exposed.clip(1, MAX_BLOOM_RADIANCE) - 1
    downsampled = cv2.resize(excess, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    blurred = _blur_across_seam(downsampled, sigma=relative_sigma * len(downsampled))
    return cv2.resize(blurred, (width, height))


def _blur_across_seam(image: np.ndarray, sigma: float) -> np.ndarray:
    width = image.shape[1]
    tiled = np.hstack([image] * 3).astype(np.float32)
    return cv2.GaussianBlur(tiled, (0, 0), sigma)[:, width : 2 * width]

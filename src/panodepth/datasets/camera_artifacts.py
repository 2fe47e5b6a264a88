"""The artifacts of a real camera, for renders: smeared poles, a rig, blur, noise and compression.

A render's seed determines them, so the order of the random draws must not change.
"""

import cv2
import numpy as np

from ..sphere.rays import compute_latitudes

MIN_VEHICLE_CAMERA_HEIGHT = 2.2  # meters; an outdoor camera above it is mounted on a vehicle
POLE_SMEAR_PROBABILITY = 0.3
BLACK_POLE_PROBABILITY = 0.15  # of smeared poles
POLE_SMEAR_COLUMN_COUNT = 12
RIG_PROBABILITY = 0.3
VEHICLE_ROOF_PROBABILITY = 0.6
RIG_TEXTURE_SHAPE = (5, 12, 1)  # rows, columns and channels of the rig's brightness variation
FILTER_PROBABILITY = 0.6
BLUR_PROBABILITY = 0.8  # of filtered images; the others are sharpened
SHARPENING_AMOUNT = 0.7
NOISE_PROBABILITY = 0.4
MAX_NOISE_SIGMA = 0.02
JPEG_PROBABILITY = 0.4
JPEG_QUALITY_RANGE = (45, 95)


def add_camera_artifacts(
    image: np.ndarray, depth: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return `image` with random artifacts, as (H, W, 3) uint8.

    Args:
        image: (H, W, 3) float32 from 0 to 1. It is modified in place.
        depth: (H, W) meters. It selects the kind of rig, which does not appear in the depth.
        rng: The source of all random draws.
    """
    if rng.random() < POLE_SMEAR_PROBABILITY:
        _smear_poles(image, rng)
    nadir_depth = depth[-1, 0]
    is_on_vehicle = bool(nadir_depth > MIN_VEHICLE_CAMERA_HEIGHT and np.isinf(depth).any())
    if rng.random() < (VEHICLE_ROOF_PROBABILITY if is_on_vehicle else RIG_PROBABILITY):
        _draw_rig(image, is_on_vehicle, rng)
    return _degrade_image(image, rng)


def compress_jpeg(bgr: np.ndarray, quality: int) -> np.ndarray:
    """Return the (H, W, 3) uint8 image after JPEG encoding and decoding."""
    _, encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def _smear_poles(image: np.ndarray, rng: np.random.Generator) -> None:
    """Imitate a scanner that does not capture the poles, and extrapolates them or leaves black."""
    height, width, _ = image.shape
    row_count = max(1, int(height * rng.uniform(0.04, 0.17)))
    # Both views start at their pole.
    polar_regions = image[:row_count], image[: -row_count - 1 : -1]
    if rng.random() < BLACK_POLE_PROBABILITY:
        for region in polar_regions:
            region[:] = 0
        return
    pole_distance = np.linspace(0, 1, row_count, dtype=np.float32)[:, None, None]
    for region in polar_regions:
        border_colors = cv2.resize(
            region[-1:], (POLE_SMEAR_COLUMN_COUNT, 1), interpolation=cv2.INTER_AREA
        )
        smear = cv2.resize(border_colors, (width, row_count))
        fill = smear * pole_distance + smear.mean((0, 1)) * (1 - pole_distance)
        region[:] = fill + (region - fill) * pole_distance**6


def _draw_rig(image: np.ndarray, is_on_vehicle: bool, rng: np.random.Generator) -> None:
    """Cover the nadir with a vehicle's roof, a tripod, a hand or a logo."""
    height, width, _ = image.shape
    lower_half = image[height // 2 :]
    nadir_degrees = np.degrees(compute_latitudes(height) + np.pi / 2)[height // 2 :, None]
    azimuth = np.linspace(0, 2 * np.pi, width, endpoint=False) + rng.uniform(0, 2 * np.pi)
    sample_outline = _sample_roof_outline if is_on_vehicle else _sample_mount_outline
    rig_mask = nadir_degrees < sample_outline(azimuth, rng)
    brightness = rng.uniform(0, 1) ** 2
    tint = rng.normal(0, 0.06, 3)
    variation = rng.normal(0, 0.07, RIG_TEXTURE_SHAPE)
    coarse_texture = (brightness + tint + variation).astype(np.float32)
    texture = cv2.resize(coarse_texture, (width, len(lower_half))).clip(0, 1)
    np.copyto(lower_half, texture, where=rig_mask[..., None])


def _sample_roof_outline(azimuth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a rectangle's angle from the nadir at each `azimuth`, in degrees."""
    aspect_ratio = rng.uniform(0.4, 0.7)
    half_width = rng.uniform(0.6, 1.3)  # relative to the camera's height above the roof
    inverse_radius = np.maximum(np.abs(np.cos(azimuth)) * aspect_ratio, np.abs(np.sin(azimuth)))
    return np.degrees(np.arctan(half_width / inverse_radius))


def _sample_mount_outline(azimuth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a tripod's, hand's or logo's angle from the nadir at each `azimuth`, in degrees."""
    leg_profile = np.maximum(0, np.cos(3 * azimuth)) ** rng.uniform(8, 60)
    tripod = leg_profile * rng.uniform(8, 25)
    hand_profile = np.maximum(0, np.cos(azimuth)) ** rng.uniform(2, 8)
    hand = hand_profile * rng.uniform(10, 35)
    base_radius = rng.uniform(3, 14)
    logo = np.full_like(azimuth, rng.uniform(0, 14))
    outlines = [tripod, tripod, hand, logo]
    return base_radius + outlines[rng.integers(len(outlines))]


def _degrade_image(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Blur or sharpen, add noise, quantize to uint8 and compress, each at random."""
    if rng.random() < FILTER_PROBABILITY:
        blurred = cv2.GaussianBlur(image, ksize=(0, 0), sigmaX=rng.uniform(0.35, 0.9))
        if rng.random() < BLUR_PROBABILITY:
            image = blurred
        else:
            image = image + SHARPENING_AMOUNT * (image - blurred)
    if rng.random() < NOISE_PROBABILITY:
        noise = rng.standard_normal((*image.shape[:2], 1), np.float32)
        image = image + noise * rng.uniform(0, MAX_NOISE_SIGMA)
    rgb = (image.clip(0, 1) * 255 + 0.5).astype(np.uint8)
    if rng.random() < JPEG_PROBABILITY:
        return compress_jpeg(rgb, quality=int(rng.integers(*JPEG_QUALITY_RANGE)))
    return rgb

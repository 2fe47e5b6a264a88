"""The texture format, and textures that are extracted from panoramas."""

import cv2
import numpy as np

from ...sphere.resample import sample_bilinear
from ...sphere.rotation import rotation

TEXTURE_SIZE = 256  # pixels; a power of two
MIP_SIZES = [TEXTURE_SIZE >> level for level in range(TEXTURE_SIZE.bit_length())]
MIP_OFFSETS = np.cumsum([0] + [size * size for size in MIP_SIZES])  # of each level's first texel
GAMMA = 2.2  # approximates the sRGB curve
GAMMA_TO_LINEAR = (np.arange(256) / 255) ** GAMMA  # a lookup table for uint8 values

UNIFORMITY_GRID_SIZE = 16  # cells; detail finer than this does not count as nonuniform
MAX_UNIFORM_VARIATION = 0.1  # the standard deviation of the cells, relative to their mean
GROUND_TAN_HALF_FOV = 1.2  # a field of view of 100°
ILLUMINATION_SIGMA = 30  # pixels; coarser variation is taken to be illumination, and removed
BORDER_BLEND_WIDTH = 24  # pixels


def build_mipmap(image: np.ndarray) -> np.ndarray:
    """Return the (N, 3) texels of a uint8 RGB `image` at each of `MIP_SIZES`, concatenated."""
    levels = [cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA) for size in MIP_SIZES]
    return np.concatenate([level.reshape(-1, 3) for level in levels])


def extract_perspective_view(
    panorama: np.ndarray, *, yaw: float, pitch: float, tan_half_fov: float
) -> np.ndarray:
    """Return a (TEXTURE_SIZE, TEXTURE_SIZE, 3) uint8 view, bottom row first. Angles are radians."""
    coordinates = np.linspace(-tan_half_fov, tan_half_fov, TEXTURE_SIZE)
    up, left = np.meshgrid(coordinates, coordinates, indexing="ij")
    rays = np.dstack([np.ones_like(up), left, up]) @ rotation(yaw, pitch).T
    return sample_bilinear(panorama, rays).astype(np.uint8)


def extract_ground_texture(panorama: np.ndarray) -> np.ndarray:
    """Return the view straight down as a tileable texture with uniform illumination."""
    view = extract_perspective_view(
        panorama, yaw=0, pitch=-np.pi / 2, tan_half_fov=GROUND_TAN_HALF_FOV
    ).astype(np.float32)
    detail = view - cv2.GaussianBlur(view, (0, 0), ILLUMINATION_SIGMA)
    indices = np.arange(TEXTURE_SIZE)
    border_distances = np.minimum(indices, indices[::-1])
    weights = (border_distances / BORDER_BLEND_WIDTH).clip(max=1)[:, None, None]
    for _ in ("rows", "columns"):
        # Near the border, blend into a shifted copy, which is continuous there.
        shifted = np.roll(detail, TEXTURE_SIZE // 2, axis=0)
        detail = (detail * weights + shifted * (1 - weights)).transpose(1, 0, 2)
    return (view.mean((0, 1)) + detail).clip(0, 255).astype(np.uint8)


def is_uniform_texture(texture: np.ndarray) -> bool:
    """Return False if it shows large objects, which a network would then learn to see as flat."""
    grid_size = (UNIFORMITY_GRID_SIZE, UNIFORMITY_GRID_SIZE)
    cells = cv2.resize(texture, grid_size, interpolation=cv2.INTER_AREA)
    return bool(cells.std((0, 1)).mean() < MAX_UNIFORM_VARIATION * cells.mean())


def generate_noise(
    rng: np.random.Generator, slope: float, stretch: float = 1.0, size: int = TEXTURE_SIZE
) -> np.ndarray:
    """Return (size, size) tileable noise with zero mean and unit variance.

    Args:
        rng: The source of randomness.
        slope: The exponent with which amplitude falls with frequency. Larger is smoother.
        stretch: The factor by which features are elongated horizontally.
        size: In pixels.
    """
    frequencies = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size) * stretch)
    amplitudes = (frequencies + 2 / size) ** -slope
    amplitudes[0, 0] = 0
    white_spectrum = np.fft.rfft2(rng.normal(size=(size, size)))
    noise = np.fft.irfft2(white_spectrum * amplitudes)
    return noise / noise.std()

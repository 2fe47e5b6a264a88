"""An edge-avoiding à-trous filter, which smooths irradiance within surfaces only."""

import numpy as np

from .shading import RenderBuffers
from .vectors import (
    ZERO_VECTOR,
    Vector3,
    add_scaled,
    dot,
    kernel,
    load_vector,
    scale_vector,
    store_vector,
)

# Pixels between the taps of each 3x3 pass. The sparse bounce samples need the wider filter.
BOUNCE_DILATIONS = (5, 11, 21, 15)
TOTAL_DILATIONS = (7, 4, 2, 1)
AMBIENT_WEIGHT = np.float32(1e-3)  # in samples; a pixel with no sample nearby gets ambient light
# A tap's weight falls to zero at this distance from the plane of the center pixel.
PLANE_TOLERANCE = 0.01  # meters
PLANE_TOLERANCE_PER_METER = 0.015  # of depth


def denoise_irradiance(
    buffers: RenderBuffers, directions: np.ndarray, ambient_color: Vector3
) -> np.ndarray:
    """Return the (H, W, 3) sum of lamp and bounce irradiance, filtered.

    Args:
        buffers: The output of `shade_pixels`.
        directions: The (H, W, 3) camera rays, in the world's frame.
        ambient_color: The irradiance of pixels that no sample reaches.
    """
    points = directions * np.nan_to_num(buffers.depth, posinf=0)[..., None]
    ambient = np.array(ambient_color, np.float32)

    def filter_samples(samples: np.ndarray, dilations: tuple[int, ...]) -> np.ndarray:
        """Take (H, W, 4) weighted colors and their weights; return (H, W, 3) weighted means."""
        for dilation in dilations:
            filtered = np.zeros_like(samples)
            _apply_filter_pass(
                source=samples,
                target=filtered,
                points=points,
                depth=buffers.depth,
                normals=buffers.normals,
                dilation=dilation,
            )
            samples = filtered
        return (samples[..., :3] + AMBIENT_WEIGHT * ambient) / (samples[..., 3:] + AMBIENT_WEIGHT)

    total = buffers.lamp_irradiance + filter_samples(buffers.bounce_irradiance, BOUNCE_DILATIONS)
    return filter_samples(np.dstack([total, np.ones_like(buffers.depth)]), TOTAL_DILATIONS)


@kernel
def _apply_filter_pass(
    source: np.ndarray,
    target: np.ndarray,
    points: np.ndarray,
    depth: np.ndarray,
    normals: np.ndarray,
    dilation: int,
) -> None:
    height, width = depth.shape
    for y in range(height):
        for x in range(width):
            if depth[y, x] == np.inf:
                continue
            normal = load_vector(normals[y, x])
            plane_offset = dot(normal, load_vector(points[y, x]))
            inverse_tolerance = 1 / (PLANE_TOLERANCE + PLANE_TOLERANCE_PER_METER * depth[y, x])
            left = x - dilation  # A negative index wraps around the seam.
            right = x + dilation
            if right >= width:
                right -= width
            color_sum = ZERO_VECTOR
            weight_sum = 0.0
            for row in (max(y - dilation, 0), y, min(y + dilation, height - 1)):
                for column in (left, x, right):
                    tap_offset = dot(normal, load_vector(points[row, column]))
                    plane_error = abs(tap_offset - plane_offset) * inverse_tolerance
                    cosine = dot(normal, load_vector(normals[row, column]))
                    normal_weight = max(0.0, 3 * cosine - 2)  # zero from 48°
                    weight = normal_weight * max(0.0, 1 - plane_error)
                    color_sum = add_scaled(color_sum, load_vector(source[row, column]), weight)
                    weight_sum += weight * source[row, column, 3]
            # The common factor limits the growth of the weights, and cancels in the mean.
            store_vector(target[y, x], scale_vector(color_sum, 1 / 3))
            target[y, x, 3] = weight_sum / 3

"""Edge antialiasing that traces extra visibility rays, but shades none of them."""

import numpy as np

from .embree import ALL_MASK
from .intersection import NO_MATERIAL, WIDE_CONE_ANGLE, Hit, SceneArrays, cast_ray
from .shading import CameraRays, RenderBuffers
from .vectors import (
    Vector3,
    add_scaled,
    dot,
    kernel,
    load_vector,
    normalize_vector,
    scale_vector,
    store_vector,
)

NEIGHBOR_OFFSETS = ((-1, 0), (1, 0), (0, -1), (0, 1))  # rows and columns
SAMPLE_WEIGHT = 0.2  # the center and one subpixel sample toward each neighbor count equally
MIN_SMOOTH_COSINE = 0.9  # normals that differ by more than 26° form an edge
MATERIAL_MATCH_SCORE = 3  # outweighs any cosine between normals
# A subpixel ray interpolates three pixels' rays. The four samples form a rotated grid.
CENTER_RAY_WEIGHT = 0.46
NEIGHBOR_RAY_WEIGHT = 0.38
LATERAL_RAY_WEIGHT = 0.16


@kernel
def antialias_edges(
    scene: SceneArrays,
    ray_buffer: np.ndarray,
    rays: CameraRays,
    buffers: RenderBuffers,
    radiance: np.ndarray,
    output: np.ndarray,
) -> None:
    """Write the antialiased (H, W, 3) `radiance` to `output`, except its first and last rows.

    Across each edge to a neighbor, a pixel traces a subpixel ray. That sample takes the radiance
    of whichever of the two pixels has the surface more similar to the one that it hits.
    """
    height, width = buffers.depth.shape
    for y in range(1, height - 1):
        for x in range(width):
            material_index = buffers.material_indices[y, x]
            normal = load_vector(buffers.normals[y, x])
            color = scale_vector(load_vector(radiance[y, x]), SAMPLE_WEIGHT)
            for dy, dx in NEIGHBOR_OFFSETS:
                row = y + dy
                column = (x + dx) % width
                neighbor_material_index = buffers.material_indices[row, column]
                neighbor_normal = load_vector(buffers.normals[row, column])
                is_edge = neighbor_material_index != material_index or (
                    material_index != NO_MATERIAL
                    and dot(normal, neighbor_normal) < MIN_SMOOTH_COSINE
                )
                matches_neighbor = False
                if is_edge:
                    direction = _interpolate_subpixel_ray(
                        center=load_vector(rays.directions[y, x]),
                        neighbor=load_vector(rays.directions[row, column]),
                        lateral=load_vector(rays.directions[y + dx, (x - dy) % width]),
                    )
                    hit = cast_ray(
                        scene,
                        ray_buffer,
                        load_vector(rays.origins[x]),
                        direction,
                        mask=ALL_MASK,
                        cone_angle=WIDE_CONE_ANGLE,
                    )
                    center_score = _score_match(hit, material_index, normal)
                    neighbor_score = _score_match(hit, neighbor_material_index, neighbor_normal)
                    matches_neighbor = neighbor_score > center_score
                sample = radiance[row, column] if matches_neighbor else radiance[y, x]
                color = add_scaled(color, load_vector(sample), SAMPLE_WEIGHT)
            store_vector(output[y, x], color)


@kernel
def _interpolate_subpixel_ray(center: Vector3, neighbor: Vector3, lateral: Vector3) -> Vector3:
    direction = scale_vector(center, CENTER_RAY_WEIGHT)
    direction = add_scaled(direction, neighbor, NEIGHBOR_RAY_WEIGHT)
    direction = add_scaled(direction, lateral, LATERAL_RAY_WEIGHT)
    return normalize_vector(direction)


@kernel
def _score_match(hit: Hit, material_index: float, normal: Vector3) -> float:
    material_score = MATERIAL_MATCH_SCORE if hit.material_index == material_index else 0
    return material_score + dot(hit.normal, normal)

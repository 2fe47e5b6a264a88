"""The subdivided icosahedron: faces, adjacency, and interpolation to equirectangular images.

Level L has F = 20 * 4**L faces. The children of face f are 4f to 4f + 3: one at each corner, then
the center. Edge k of a face is opposite its corner k, and is also edge k of the neighbor, so
`neighbours[neighbours[f, k], k] == f`. Trained weights depend on this order.

The cached arrays are shared by all callers: do not modify them.
"""

from functools import cache

import numpy as np

from .rays import angles_to_rays, compute_pixel_rays, normalize_vectors

# Vertex indices, ordered so that the two faces of each edge give it the same index.
BASE_FACES = np.array([
    (0, 1, 3), (0, 1, 9), (0, 5, 3), (5, 0, 7), (9, 7, 0), (2, 1, 3), (1, 2, 10), (10, 9, 1),
    (3, 4, 2), (11, 2, 4), (11, 2, 10), (4, 3, 5), (4, 6, 5), (4, 6, 11), (7, 6, 5), (6, 7, 8),
    (8, 11, 6), (9, 7, 8), (9, 10, 8), (11, 8, 10),
])  # fmt: skip
# Index k is the parent's corner k, and 3 + k is the midpoint of its edge k.
CHILD_CORNERS = np.array([(0, 5, 4), (5, 1, 3), (4, 3, 2), (3, 4, 5)])
CENTER_CHILD = 3


@cache
def compute_face_corners(level: int) -> np.ndarray:
    """Return the (F, 3, 3) unit vectors of each face's three corners."""
    if level == 0:
        latitudes = np.array([np.pi / 2, *np.arctan([0.5, -0.5] * 5), -np.pi / 2])
        longitudes = -np.arange(-1, 11) * np.pi / 5
        return angles_to_rays(latitudes, longitudes)[BASE_FACES]
    corners = compute_face_corners(level - 1)
    midpoints = normalize_vectors(np.roll(corners, 1, axis=1) + np.roll(corners, -1, axis=1))
    vertices = np.concatenate([corners, midpoints], axis=1)  # (F / 4, 6, 3)
    return vertices[:, CHILD_CORNERS].reshape(-1, 3, 3)


@cache
def compute_face_centers(level: int) -> np.ndarray:
    """Return the (F, 3) unit rays through the face centers."""
    return normalize_vectors(compute_face_corners(level).sum(1))


@cache
def neighbours(level: int) -> np.ndarray:
    """Return the (F, 3) index of the face across each edge."""
    if level == 0:
        return _compute_base_neighbors()
    parent_neighbors = neighbours(level - 1)
    parent_corners = compute_face_corners(level - 1)
    first_child = 4 * np.arange(len(parent_neighbors))
    table = np.empty((len(parent_neighbors), 4, 3), np.int64)  # by parent, child and edge
    for edge in range(3):
        # Within a parent, the center child and corner child k share edge k.
        table[:, CENTER_CHILD, edge] = first_child + edge
        table[:, edge, edge] = first_child + CENTER_CHILD
        # The other two corner children border the adjacent parent's child at the same vertex.
        adjacent_parent = parent_neighbors[:, edge]
        for corner in {0, 1, 2} - {edge}:
            offsets = parent_corners[adjacent_parent] - parent_corners[:, corner, None]
            shared_corner = np.linalg.norm(offsets, axis=-1).argmin(1)
            table[:, corner, edge] = 4 * adjacent_parent + shared_corner
    return table.reshape(-1, 3)


def _compute_base_neighbors() -> np.ndarray:
    table = np.empty(BASE_FACES.shape, np.int64)
    for edge in range(3):
        endpoints = np.sort(np.delete(BASE_FACES, edge, axis=1), axis=1)  # (20, 2)
        shares_edge = (endpoints[:, None] == endpoints).all(-1)  # (20, 20)
        np.fill_diagonal(shares_edge, False)
        table[:, edge] = shares_edge.argmax(1)
    return table


def locate_faces(rays: np.ndarray, level: int) -> np.ndarray:
    """Return the (...) indices of the faces that (..., 3) rays pass through."""
    faces = (rays @ compute_face_centers(0).T).argmax(-1)
    for child_level in range(1, level + 1):
        center_corners = compute_face_corners(child_level)[CENTER_CHILD::4].astype(np.float64)
        to_barycentric = np.linalg.inv(center_corners)
        barycentric = np.einsum("...i,...ij->...j", rays, to_barycentric[faces])
        # A negative coordinate k puts the ray past the center child's edge k, in corner child k.
        children = np.where(barycentric.min(-1) < 0, barycentric.argmin(-1), CENTER_CHILD)
        faces = 4 * faces + children
    return faces


@cache
def compute_mesh_to_image_weights(level: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """Return (H, 2H, 4) face indices and weights that interpolate face values at each pixel.

    A pixel uses its face and that face's three neighbors, weighted by inverse squared distance.
    """
    rays = compute_pixel_rays(height)
    faces = locate_faces(rays, level)
    indices = np.concatenate([faces[..., None], neighbours(level)[faces]], axis=-1)
    offsets = compute_face_centers(level)[indices] - rays[:, :, None]
    weights = 1 / (np.square(offsets).sum(-1) + 1e-12)
    return indices, weights / weights.sum(-1, keepdims=True)

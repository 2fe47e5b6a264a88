"""Primitive solids, as (F, 3, 3) triangles whose bounding box is the unit cube."""

import numpy as np
import trimesh

UNIT_SQUARE = [(0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (1.0, 1.0, 0.0)]
CUSHION_NORM_ORDER = 6  # the unit ball of this norm is a cube with rounded edges
ARCH_SEGMENT_COUNT = 16
ARCH_OPENING_HEIGHT = 0.999  # below 1, so that the opening does not touch the top face


def triangulate_grid(points: np.ndarray) -> np.ndarray:
    """Return (F, 3, 3) triangles, two for each cell of a grid of (R, C, 3) `points`."""
    top_left = points[:-1, :-1]
    top_right = points[:-1, 1:]
    bottom_right = points[1:, 1:]
    bottom_left = points[1:, :-1]
    vertices = [top_left, top_right, bottom_right, top_left, bottom_right, bottom_left]
    return np.stack(vertices, axis=2).reshape(-1, 3, 3)


def _fit_to_unit_cube(mesh: trimesh.Trimesh) -> np.ndarray:
    return np.asarray((mesh.triangles - mesh.bounds[0]) / mesh.extents, np.float32)


def _create_roof(ridge_start: float, ridge_end: float) -> np.ndarray:
    """The ridge is parallel to the x axis, between these two x coordinates."""
    points = np.array([*UNIT_SQUARE, (ridge_start, 0.5, 1), (ridge_end, 0.5, 1)])
    return _fit_to_unit_cube(trimesh.convex.convex_hull(points))


def _create_cushion() -> np.ndarray:
    mesh = trimesh.creation.icosphere(subdivisions=2)
    norms = np.linalg.norm(mesh.vertices, ord=CUSHION_NORM_ORDER, axis=1, keepdims=True)
    mesh.vertices = mesh.vertices / norms
    return _fit_to_unit_cube(mesh)


def _create_arch() -> np.ndarray:
    """Return a block with a semielliptical opening along the y axis."""
    angles = np.linspace(0, np.pi, ARCH_SEGMENT_COUNT + 1)
    x = (1 - np.cos(angles)) / 2
    opening_z = np.sin(angles) * ARCH_OPENING_HEIGHT
    zeros = np.zeros_like(x)
    ones = np.ones_like(x)
    front_top = (x, zeros, ones)
    front_opening = (x, zeros, opening_z)
    back_opening = (x, ones, opening_z)
    back_top = (x, ones, ones)
    curves = np.array([front_top, front_opening, back_opening, back_top, front_top], np.float32)
    return triangulate_grid(curves.transpose(0, 2, 1))


SHAPES = {
    "box": _fit_to_unit_cube(trimesh.creation.box()),
    "cylinder": _fit_to_unit_cube(trimesh.creation.cylinder(radius=1, height=1, sections=16)),
    "cone": _fit_to_unit_cube(trimesh.creation.cone(radius=1, height=1, sections=12)),
    "ball": _fit_to_unit_cube(trimesh.creation.icosphere(subdivisions=2)),
    "cushion": _create_cushion(),
    "arch": _create_arch(),
    "gable": _create_roof(ridge_start=0, ridge_end=1),
    "hip": _create_roof(ridge_start=0.3, ridge_end=0.7),
}

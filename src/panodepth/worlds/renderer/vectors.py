"""The `kernel` decorator, and 3D vector operations on tuples, which Numba keeps in registers.

Numba invalidates its cache per file. After changing a kernel that another file calls, delete this
package's `__pycache__`.
"""

import math
from typing import Any

import numpy as np
from numba import njit

Vector3 = tuple[float, float, float]

ZERO_VECTOR = (0.0, 0.0, 0.0)
LENGTH_EPSILON = 1e-60  # added to a squared length, so that a zero vector normalizes to zero

# Kernels allocate nothing, so they run without reference counting, which would double their time.
# `_nrt` is a private Numba option; a test checks that it still takes effect.
_KERNEL_OPTIONS: Any = {
    "fastmath": {"contract", "arcp", "nsz"},
    "error_model": "numpy",
    "_nrt": False,
}
kernel: Any = njit(cache=True, **_KERNEL_OPTIONS)


@kernel
def load_vector(array: np.ndarray, offset: int = 0) -> Vector3:
    """Return three consecutive elements of the 1D `array`, as float64."""
    return np.float64(array[offset]), np.float64(array[offset + 1]), np.float64(array[offset + 2])


@kernel
def store_vector(array: np.ndarray, vector: Vector3, offset: int = 0) -> None:
    array[offset], array[offset + 1], array[offset + 2] = vector


@kernel
def add_scaled(a: Vector3, b: Vector3, factor: float = 1.0) -> Vector3:
    """Return a + factor * b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@kernel
def scale_vector(vector: Vector3, factor: float) -> Vector3:
    return vector[0] * factor, vector[1] * factor, vector[2] * factor


@kernel
def multiply_vectors(a: Vector3, b: Vector3) -> Vector3:
    """Return the element-wise product."""
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@kernel
def dot(a: Vector3, b: Vector3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def normalize_vector(vector: Vector3) -> Vector3:
    return scale_vector(vector, 1 / math.sqrt(dot(vector, vector) + LENGTH_EPSILON))


@kernel
def transform_vector(matrix: np.ndarray, vector: Vector3) -> Vector3:
    """Return `matrix @ vector` for a (3, 3) matrix."""
    return (
        dot(load_vector(matrix[0]), vector),
        dot(load_vector(matrix[1]), vector),
        dot(load_vector(matrix[2]), vector),
    )


@njit(cache=True)
def seed_kernel_generator(seed: int) -> None:
    """Seed Numba's random generator for this thread. NumPy's global one is not affected."""
    np.random.seed(seed)  # noqa: NPY002


@kernel
def sample_unit_interval() -> float:
    return np.random.random()  # noqa: NPY002


@kernel
def sample_unit_ball() -> Vector3:
    """Return a uniformly distributed point inside the unit ball, by rejection sampling."""
    while True:
        point = (
            2 * sample_unit_interval() - 1,
            2 * sample_unit_interval() - 1,
            2 * sample_unit_interval() - 1,
        )
        if dot(point, point) < 1:
            return point

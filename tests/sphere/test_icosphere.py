import hashlib

import numpy as np
import pytest

from panodepth.sphere import icosphere
from panodepth.sphere.rays import compute_pixel_rays, normalize_vectors


@pytest.mark.parametrize("level", range(5))
def test_adjacency_is_symmetric_and_shares_edge_index(level):
    corners = icosphere.compute_face_corners(level)
    neighbors = icosphere.neighbours(level)
    assert len(corners) == 20 * 4**level
    faces = np.arange(len(neighbors))
    for edge in range(3):
        adjacent_faces = neighbors[:, edge]
        assert (adjacent_faces != faces).all()
        np.testing.assert_array_equal(neighbors[adjacent_faces, edge], faces)
        midpoints = np.delete(corners, edge, axis=1).mean(1)
        np.testing.assert_allclose(midpoints[adjacent_faces], midpoints, atol=5e-6)


def test_face_solid_angles_sum_to_sphere():
    a, b, c = icosphere.compute_face_corners(3).astype(float).transpose(1, 0, 2)
    triple_products = np.abs((a * np.cross(b, c)).sum(1))
    solid_angles = 2 * np.arctan(triple_products / (1 + (a * b + b * c + c * a).sum(1)))
    assert solid_angles.sum() == pytest.approx(4 * np.pi, rel=1e-5)


def test_located_faces_contain_rays():
    rays = normalize_vectors(np.random.default_rng(0).normal(size=(3000, 3)))
    corners = icosphere.compute_face_corners(4)[icosphere.locate_faces(rays, 4)].astype(float)
    barycentric = np.linalg.solve(corners.transpose(0, 2, 1), rays[..., None])
    assert barycentric.min() > -1e-4


def test_mesh_to_image_weights_reproduce_smooth_field():
    indices, weights = icosphere.compute_mesh_to_image_weights(level=4, height=64)
    image = (icosphere.compute_face_centers(4)[indices] * weights[..., None]).sum(2)
    np.testing.assert_allclose(image, compute_pixel_rays(64), atol=0.04)


def test_face_order_matches_trained_weights():
    neighbors = icosphere.neighbours(3).astype("<i8")
    assert hashlib.sha256(neighbors.tobytes()).hexdigest()[:12] == "5f2f48cd505b"

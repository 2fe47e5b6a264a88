"""Mesh decimation by vertex clustering, which keeps each remaining face's texture coordinates."""

from dataclasses import replace

import numpy as np

from .meshes import MeshAsset

# Cells along the longest side of the bounding box. The first grid merges only duplicate vertices.
GRID_RESOLUTIONS = (2000, *(300 * 0.8 ** np.arange(24)))
EXTENT_EPSILON = 1e-6  # meters
# Factors that pack three integers into one int64, which `np.unique` sorts much faster than rows.
CELL_KEY_FACTORS = (1 << 24, 1 << 12, 1)
FACE_KEY_FACTORS = (1 << 42, 1 << 21, 1)


def decimate_mesh(mesh: MeshAsset, max_face_count: float) -> MeshAsset:
    """Merge the vertices in each cell of the finest grid that leaves at most `max_face_count`.

    If that leaves no face at all, `mesh` is returned unchanged.
    """
    for resolution in GRID_RESOLUTIONS:
        cluster_indices = _cluster_vertices(mesh, resolution)
        clustered_faces = cluster_indices[mesh.faces]
        face_indices = _find_distinct_triangles(clustered_faces)
        if len(face_indices) <= max_face_count:
            break
    if not len(face_indices):
        return mesh
    coordinate_sums = [np.bincount(cluster_indices, weights=axis) for axis in mesh.vertices.T]
    centroids = np.stack(coordinate_sums, axis=1) / np.bincount(cluster_indices)[:, None]
    used_clusters, faces = np.unique(clustered_faces[face_indices], return_inverse=True)
    vertices = centroids[used_clusters]
    vertices[:, 2] -= vertices[:, 2].min()
    return replace(
        mesh,
        vertices=vertices,
        faces=faces.reshape(-1, 3),
        uv=mesh.uv[face_indices],
        part_indices=mesh.part_indices[face_indices],
    )


def _cluster_vertices(mesh: MeshAsset, resolution: float) -> np.ndarray:
    """Return the (V,) index of each vertex's grid cell, among the occupied cells."""
    cells_per_meter = resolution / (mesh.compute_size().max() + EXTENT_EPSILON)
    cells = np.floor((mesh.vertices - mesh.vertices.min(0)) * cells_per_meter).astype(np.int64)
    _, cluster_indices = np.unique(cells @ CELL_KEY_FACTORS, return_inverse=True)
    return cluster_indices


def _find_distinct_triangles(faces: np.ndarray) -> np.ndarray:
    """Return the indices of the (F, 3) `faces` that are neither duplicates nor degenerate."""
    sorted_faces = np.sort(faces, axis=1)
    _, indices = np.unique(sorted_faces @ FACE_KEY_FACTORS, return_index=True)
    has_three_vertices = (np.diff(sorted_faces[indices], axis=1) > 0).all(1)
    return indices[has_three_vertices]

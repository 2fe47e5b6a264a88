"""Procedural meshes of trees, bushes, grass and rocks. Lengths are in meters."""

from functools import cache

import numpy as np

from ...sphere.rays import normalize_vectors
from ..scene.primitives import SHAPES, triangulate_grid
from .meshes import MESH_TEXTURE_SIZE, NO_TEXTURE, MeshAsset

BARK_COLOR = (0.36, 0.3, 0.24)  # sRGB
LEAF_BRIGHTNESSES = (0.7, 0.9, 1.1, 1.3)
TRUNK_BASE = np.array([0, 0, -0.5])  # below the ground, so that no base is exposed on a slope
BRANCH_SIDE_COUNT = 7
BRANCH_TAPER = 0.7  # the radius at the end, relative to that at the start
REFERENCE_AXIS = (0.8, 0.6, 0.01)  # arbitrary, but parallel to no branch
CHILD_BRANCH_COUNT = 3
LEAFY_LEVEL_COUNT = 3  # the outermost levels of branches, whose tips have leaves


@cache
def generate_nature_meshes() -> dict[str, list[MeshAsset]]:
    """Return meshes by role, from a fixed seed."""
    rng = np.random.default_rng(1)
    broadleaf_trees = [_generate_broadleaf(rng, is_leafless=index % 7 == 0) for index in range(21)]
    conifers = [_generate_conifer(rng) for _ in range(6)]
    return {
        "tree": broadleaf_trees + conifers,
        "bush": [_generate_bush(rng) for _ in range(8)],
        "grass": [_generate_grass(rng) for _ in range(4)],
        "rock": [_generate_rock(rng) for _ in range(8)],
    }


def _assemble_plant(
    rng: np.random.Generator, branches: list[np.ndarray], leaves: np.ndarray
) -> MeshAsset:
    """Combine (F, 3, 3) triangles. Part 0 is bark, and each leaf is one of the green parts."""
    triangles = np.concatenate([*branches, leaves], dtype=np.float32)
    green = np.array([rng.uniform(0.25, 0.48), rng.uniform(0.4, 0.52), rng.uniform(0.12, 0.25)])
    bark_color = np.array(BARK_COLOR) * rng.uniform(0.7, 1.5)
    colors = [bark_color, *(green * brightness for brightness in LEAF_BRIGHTNESSES)]
    bark_parts = np.zeros(len(triangles) - len(leaves))
    leaf_parts = rng.integers(1, len(colors), size=len(leaves))
    return MeshAsset(
        name="procedural",
        credit="panodepth: Apache-2.0",
        vertices=triangles.reshape(-1, 3),
        faces=np.arange(3 * len(triangles), dtype=np.uint32).reshape(-1, 3),
        uv=np.zeros((len(triangles), 3, 2), np.float32),
        part_indices=np.concatenate([bark_parts, leaf_parts]).astype(np.int32),
        parts=np.array([[*color, NO_TEXTURE] for color in colors], np.float32),
        textures=np.empty((0, MESH_TEXTURE_SIZE, MESH_TEXTURE_SIZE, 3), np.uint8),
    )


def _scatter_leaves(
    rng: np.random.Generator,
    cluster_centers: np.ndarray,
    *,
    leaf_count: int,
    cluster_radius: float,
    leaf_size: float,
) -> np.ndarray:
    """Return (leaf_count, 3, 3) random triangles around the (N, 3) `cluster_centers`."""
    centers = cluster_centers[rng.integers(len(cluster_centers), size=leaf_count)]
    directions = normalize_vectors(rng.normal(size=(leaf_count, 3)))
    relative_distances = rng.random((leaf_count, 1)) ** 0.4
    positions = centers + directions * cluster_radius * relative_distances
    return positions[:, None] + rng.normal(0, leaf_size, (leaf_count, 3, 3))


def _triangulate_branch(start: np.ndarray, end: np.ndarray, radius: float) -> np.ndarray:
    tangent = normalize_vectors(np.cross(end - start, REFERENCE_AXIS))
    bitangent = normalize_vectors(np.cross(end - start, tangent))
    angles = np.linspace(0, 2 * np.pi, BRANCH_SIDE_COUNT + 1)[:, None]
    ring = np.cos(angles) * tangent + np.sin(angles) * bitangent
    return triangulate_grid(np.array([start + ring * radius, end + ring * radius * BRANCH_TAPER]))


def _generate_broadleaf(rng: np.random.Generator, is_leafless: bool) -> MeshAsset:
    branches = []
    leafy_tips = []
    direction_sigma = rng.uniform(0.35, 0.7)
    trunk_height = rng.uniform(1.8, 6)

    def add_branch(
        start: np.ndarray, direction: np.ndarray, *, length: float, radius: float, levels_left: int
    ) -> None:
        end = start + direction * length
        branches.append(_triangulate_branch(start, end, radius))
        if levels_left < LEAFY_LEVEL_COUNT:
            leafy_tips.append(end)
        if levels_left == 0:
            return
        upward_bias = (0, 0, 0.25)
        for _ in range(CHILD_BRANCH_COUNT):
            add_branch(
                end,
                normalize_vectors(direction + rng.normal(0, direction_sigma, 3) + upward_bias),
                length=min(length, 3.2) * rng.uniform(0.6, 0.9),
                radius=radius * 0.58,
                levels_left=levels_left - 1,
            )

    trunk_direction = normalize_vectors(rng.normal((0, 0, 1), 0.06))
    add_branch(
        TRUNK_BASE,
        trunk_direction,
        length=trunk_height - TRUNK_BASE[2],
        radius=rng.uniform(0.13, 0.35),
        levels_left=5 if is_leafless else 4,
    )
    leaves = _scatter_leaves(
        rng,
        np.array(leafy_tips),
        leaf_count=0 if is_leafless else int(rng.integers(5000, 16000)),
        cluster_radius=rng.uniform(0.6, 1),
        leaf_size=0.11,
    )
    return _assemble_plant(rng, branches, leaves)


def _generate_conifer(rng: np.random.Generator) -> MeshAsset:
    """The leaf clusters fill a cone."""
    cluster_count = 350
    height = rng.uniform(9, 20)
    bare_fraction = rng.uniform(0.1, 0.6)  # of the height, below the cone
    cone_heights = rng.random(cluster_count) ** 1.4  # 0 at its base, 1 at its apex
    angles = rng.uniform(0, 2 * np.pi, cluster_count)
    base_radius = rng.uniform(1.6, 3.2)
    radii = (1 - cone_heights) * base_radius * np.sqrt(rng.random(cluster_count))
    z = height * (bare_fraction + (1 - bare_fraction) * cone_heights)
    centers = np.stack([radii * np.cos(angles), radii * np.sin(angles), z], axis=1)
    trunk_top = np.array([0, 0, height * 0.9])
    trunk = _triangulate_branch(TRUNK_BASE, trunk_top, radius=rng.uniform(0.12, 0.25))
    leaves = _scatter_leaves(rng, centers, leaf_count=9000, cluster_radius=0.4, leaf_size=0.12)
    return _assemble_plant(rng, [trunk], leaves)


def _generate_bush(rng: np.random.Generator) -> MeshAsset:
    height = rng.uniform(0.5, 1.3)
    centers = rng.uniform(low=(-0.5, -0.5, 0.1), high=(0.5, 0.5, height), size=(12, 3))
    leaves = _scatter_leaves(rng, centers, leaf_count=5000, cluster_radius=0.4, leaf_size=0.04)
    return _assemble_plant(rng, branches=[], leaves=leaves)


def _generate_grass(rng: np.random.Generator) -> MeshAsset:
    """Each blade is a triangle with two vertices below the ground and one at its tip."""
    blade_count = 900
    roots = rng.normal(0, (0.4, 0.4, 0), (blade_count, 1, 3))
    base_sigma = (0.012, 0.012, 0)
    tip_sigma = (0.08, 0.08, 0.07)
    blades = rng.normal(0, [base_sigma, base_sigma, tip_sigma], (blade_count, 3, 3))
    tip_height = rng.uniform(0.15, 0.4)
    blades[:, :, 2] += (-0.1, -0.1, tip_height)
    return _assemble_plant(rng, branches=[], leaves=roots + blades)


def _generate_rock(rng: np.random.Generator) -> MeshAsset:
    """Displace a sphere by a sum of plane waves, and give each face a random shade of gray."""
    wave_count = 8
    sphere = SHAPES["ball"] - 0.5
    wave_vectors = rng.normal(0, 5, (3, wave_count))
    phases = rng.uniform(0, 6, wave_count)
    displacements = np.sin(sphere @ wave_vectors + phases).sum(-1, keepdims=True)
    axis_scales = rng.uniform(0.6, 1.3, 3)
    triangles = sphere * (1 + 0.07 * displacements) * axis_scales + (0, 0, 0.1)
    mesh = _assemble_plant(rng, branches=[triangles], leaves=np.empty((0, 3, 3)))
    part_count = len(mesh.parts)
    tint = (1, rng.uniform(0.88, 1), rng.uniform(0.75, 0.9))
    mesh.parts[:, :3] = np.linspace(0.42, 0.54, part_count)[:, None] * tint
    mesh.part_indices = rng.integers(part_count, size=len(triangles), dtype=np.int32)
    return mesh

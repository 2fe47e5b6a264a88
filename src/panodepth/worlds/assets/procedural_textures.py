"""Tileable textures that are generated from noise.

Each generator returns a gray or RGB pattern of brightness factors around 1.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from .textures import TEXTURE_SIZE, generate_noise

VARIANT_COUNT = 16  # textures of each kind
MEAN_LEVEL = 135  # the uint8 value of brightness 1; about 0.25 in linear RGB
MIN_LEVEL = 8  # no real surface is pure black


@cache
def generate_procedural_textures() -> dict[str, list[np.ndarray]]:
    """Return (TEXTURE_SIZE, TEXTURE_SIZE, 3) uint8 textures by kind, from a fixed seed."""
    rng = np.random.default_rng(0)
    return {
        kind: [_pattern_to_image(generate_pattern(rng)) for _ in range(VARIANT_COUNT)]
        for kind, generate_pattern in PATTERN_GENERATORS.items()
    }


def _pattern_to_image(pattern: np.ndarray) -> np.ndarray:
    levels = np.atleast_3d(pattern * MEAN_LEVEL).clip(MIN_LEVEL, 255)
    return np.broadcast_to(levels, (TEXTURE_SIZE, TEXTURE_SIZE, 3)).astype(np.uint8)


def _generate_grain(
    rng: np.random.Generator, max_amplitude: float, stretch: float = 1.0
) -> np.ndarray:
    amplitude = rng.uniform(0.2, 1) * max_amplitude
    noise = generate_noise(rng, slope=rng.uniform(0.5, 1.4), stretch=stretch)
    return 1 + amplitude * noise[..., None]


def _generate_cell_grid(
    rng: np.random.Generator,
    *,
    row_count: int,
    column_count: int,
    row_shift: float,
    brightness_sigma: float,
) -> np.ndarray:
    """Return rectangles of random colors, separated by joints. `row_shift` is in cell widths."""
    y, x = np.mgrid[:TEXTURE_SIZE, :TEXTURE_SIZE] / TEXTURE_SIZE
    cell_y = y * row_count
    rows = cell_y.astype(int)
    cell_x = (x * column_count + rows * row_shift) % column_count
    brightness = rng.normal(1, brightness_sigma, (row_count, column_count, 1))
    colors = brightness + rng.normal(0, brightness_sigma / 5, (row_count, column_count, 3))
    joint_width = rng.uniform(0.8, 2.6) / TEXTURE_SIZE
    is_joint = (cell_y % 1 < joint_width * row_count) | (cell_x % 1 < joint_width * column_count)
    joint_brightness = rng.choice([0.5, 0.7, 0.85, 1.25])
    return np.where(is_joint[..., None], joint_brightness, colors[rows, cell_x.astype(int)])


def _generate_stains(rng: np.random.Generator) -> np.ndarray:
    slope = rng.uniform(1.2, 2.8)
    stretch = int(rng.choice([1, 1, 1, 5]))
    return 1 + 0.14 * generate_noise(rng, slope, stretch)


def _generate_plaster(rng: np.random.Generator) -> np.ndarray:
    return _generate_grain(rng, max_amplitude=0.03 * rng.random() ** 2)


def _generate_rough_surface(rng: np.random.Generator) -> np.ndarray:
    grain = _generate_grain(rng, max_amplitude=0.15)
    color_noise = np.dstack([generate_noise(rng, slope=1.3) for _ in range(3)])
    return grain * (1 + 0.01 * color_noise)


def _generate_wood(rng: np.random.Generator) -> np.ndarray:
    return _generate_grain(rng, max_amplitude=0.12, stretch=14).transpose(1, 0, 2)


def _generate_planks(rng: np.random.Generator) -> np.ndarray:
    planks = _generate_cell_grid(
        rng,
        row_count=16,
        column_count=int(rng.integers(1, 4)),
        row_shift=rng.random(),
        brightness_sigma=rng.uniform(0.02, 0.13),
    )
    return planks * _generate_grain(rng, max_amplitude=0.1, stretch=14)


def _generate_bricks(rng: np.random.Generator) -> np.ndarray:
    bricks = _generate_cell_grid(
        rng,
        row_count=16,
        column_count=int(rng.integers(5, 9)),
        row_shift=0.5,
        brightness_sigma=rng.uniform(0.03, 0.16),
    )
    return bricks * _generate_grain(rng, max_amplitude=0.1)


def _generate_tiles(rng: np.random.Generator) -> np.ndarray:
    row_count = 4
    tiles = _generate_cell_grid(
        rng,
        row_count=row_count,
        column_count=int(rng.choice([4, 4, 2])),
        row_shift=float(rng.choice([0, 0, 0.5])),
        brightness_sigma=rng.uniform(0, 0.06),
    )
    is_checkered = rng.random() < 0.12
    if is_checkered:
        rows, columns = np.mgrid[:TEXTURE_SIZE, :TEXTURE_SIZE] * row_count // TEXTURE_SIZE
        parity = (rows + columns) % 2
        tiles *= 0.5 + parity[..., None] * 0.7
    return tiles * _generate_grain(rng, max_amplitude=0.06)


def _generate_stones(rng: np.random.Generator) -> np.ndarray:
    """Return the Voronoi cells of a jittered grid, for cobbles, rubble walls and cracked soil."""
    grid_size = rng.integers(6, 14)
    cell_count = grid_size**2
    grid_points = np.mgrid[:grid_size, :grid_size].reshape(2, -1)
    centers = (grid_points + rng.random((2, cell_count))) / grid_size  # (2, cells)
    coordinates = np.arange(TEXTURE_SIZE)[:, None] / TEXTURE_SIZE
    offsets = np.abs(coordinates - centers[:, None]).astype(np.float32)  # (2, size, cells)
    squared_dy, squared_dx = np.minimum(offsets, 1 - offsets) ** 2  # wraps at the borders
    squared_distances = squared_dy[:, None] + squared_dx  # (size, size, cells)
    two_nearest = np.sqrt(np.partition(squared_distances, 1)[..., :2])
    border_distance = two_nearest[..., 1] - two_nearest[..., 0]

    brightness = rng.normal(1, 0.13, (cell_count, 1))
    colors = brightness + rng.normal(0, 0.025, (cell_count, 3))
    joint_sharpness = rng.uniform(2, 6)
    joint_shading = (0.5 + border_distance * grid_size * joint_sharpness).clip(max=1)
    stones = colors[squared_distances.argmin(-1)] * joint_shading[..., None]
    return stones * _generate_grain(rng, max_amplitude=0.1)


def _generate_ornament(rng: np.random.Generator) -> np.ndarray:
    """Return stripes or a mirrored motif in four colors, for wallpaper, rugs and cloth."""
    slope = rng.uniform(1.2, 2.5)
    stretch = int(rng.choice([1, 1, 1000]))  # 1000 gives stripes
    noise = generate_noise(rng, slope, stretch=stretch, size=TEXTURE_SIZE // 4)
    motif = np.block([[noise, noise[:, ::-1]], [noise[::-1], noise[::-1, ::-1]]]).T
    contrast = rng.uniform(0.04, 0.3)
    colors = 1 + contrast * (rng.normal(size=(4, 1)) + rng.normal(0, 0.4, (4, 3)))
    color_indices = np.digitize(np.tile(motif, (2, 2)), bins=[-0.7, 0, 0.7])
    return colors[color_indices] * _generate_grain(rng, max_amplitude=0.04)


def _generate_book_spines(rng: np.random.Generator) -> np.ndarray:
    starts_new_book = rng.random(TEXTURE_SIZE) < 0.15
    book_indices = np.cumsum(starts_new_book)  # for each column
    brightness = rng.uniform(0.3, 1.4, (TEXTURE_SIZE, 1))
    colors = brightness + rng.normal(0, 0.2, (TEXTURE_SIZE, 3))
    return np.tile(colors[book_indices], (TEXTURE_SIZE, 1, 1))


# "stains" must be first: the default `Material.stain_texture_index` is 0.
PATTERN_GENERATORS: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "stains": _generate_stains,
    "plaster": _generate_plaster,
    "rough": _generate_rough_surface,
    "wood": _generate_wood,
    "planks": _generate_planks,
    "bricks": _generate_bricks,
    "tiles": _generate_tiles,
    "stones": _generate_stones,
    "pattern": _generate_ornament,
    "books": _generate_book_spines,
}

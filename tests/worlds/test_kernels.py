"""The assumptions that the kernels make about Numba and about the layout of records."""

import numpy as np
import pytest
from numba.core.errors import TypingError

from panodepth.worlds.renderer import intersection, light_sources
from panodepth.worlds.renderer.vectors import kernel
from panodepth.worlds.scene.builder import Lamp, Material


def test_kernel_compiles_without_reference_counting():
    """If Numba ignored its private `_nrt` option, this would compile, and rendering would slow."""

    @kernel
    def allocate_array():
        return np.zeros(3)

    with pytest.raises(TypingError):
        allocate_array()


def test_material_offsets_match_field_order():
    assert len(Material._fields) == intersection.MATERIAL_RECORD_LENGTH
    assert Material._fields[intersection.MATERIAL_COLOR :][:3] == ("red", "green", "blue")
    for offset, name in enumerate(Material._fields[3:], start=3):
        assert getattr(intersection, f"MATERIAL_{name.upper()}") == offset


def test_lamp_offsets_match_record():
    lamp = Lamp(
        center=(1, 2, 3),
        half_extent=(4, 5, 6),
        color=(7, 8, 9),
        direction=(10, 11, 12),
        bounds=(13, 14, 15, 16),
    )
    (record,) = light_sources.lamps_to_records([lamp])
    assert tuple(record[light_sources.LAMP_CENTER :][:3]) == lamp.center
    assert tuple(record[light_sources.LAMP_HALF_EXTENT :][:3]) == lamp.half_extent
    assert tuple(record[light_sources.LAMP_COLOR :][:3]) == lamp.color
    assert tuple(record[light_sources.LAMP_DIRECTION :][:3]) == lamp.direction
    assert record[light_sources.LAMP_GREEN] == lamp.color[1]
    x_bounds = record[[light_sources.LAMP_MIN_X, light_sources.LAMP_MAX_X]]
    y_bounds = record[[light_sources.LAMP_MIN_Y, light_sources.LAMP_MAX_Y]]
    assert (*x_bounds, *y_bounds) == lamp.bounds

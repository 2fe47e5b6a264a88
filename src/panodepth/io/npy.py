"""NumPy array files."""

from pathlib import Path

import numpy as np
from numpy.lib import format as npy_format


def write_npy(path: Path, array: np.ndarray) -> None:
    """Write `array` like `np.save`, but raise an `OSError` with its `errno` on a full disk."""
    array = np.ascontiguousarray(array)
    with path.open("wb") as file:
        npy_format.write_array_header_1_0(file, npy_format.header_data_from_array_1_0(array))
        file.write(array.data)

"""Point clouds as binary PLY."""

from pathlib import Path

import numpy as np

VERTEX_DTYPE = np.dtype([("point", "<f4", 3), ("normal", "<f4", 3), ("color", "u1", 3)])


def write_ply(path: Path, points: np.ndarray, normals: np.ndarray, colors: np.ndarray) -> None:
    """Write (N, 3) `points` in meters, (N, 3) unit `normals` and (N, 3) uint8 `colors`."""
    header = [
        "ply",
        "format binary_little_endian 1.0",
        "comment metres, z up, camera at the origin",
        f"element vertex {len(points)}",
        *(f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")),
        *(f"property uchar {name}" for name in ("red", "green", "blue")),
        "end_header\n",
    ]
    vertices = np.empty(len(points), VERTEX_DTYPE)
    vertices["point"] = points
    vertices["normal"] = normals
    vertices["color"] = colors
    with path.open("wb") as file:
        file.write("\n".join(header).encode())
        file.write(vertices.data)

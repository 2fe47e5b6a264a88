"""Point clouds as compressed LAS 1.2."""

import io
from pathlib import Path

import numpy as np

RGB_POINT_FORMAT = 2  # the smallest LAS point record that has a color
POSITION_RESOLUTION = 1e-3  # meters
NORMAL_RESOLUTION = 1e-4  # Components from -1 to 1 then fit in 16 bits.
NORMAL_DIMENSIONS = ("NormalX", "NormalY", "NormalZ")
UINT8_TO_UINT16 = 257  # maps 255 to 65535


def write_laz(path: Path, points: np.ndarray, normals: np.ndarray, colors: np.ndarray) -> None:
    """Write (N, 3) `points` in meters, (N, 3) unit `normals` and (N, 3) uint8 `colors`."""
    import laspy  # imported here to keep start-up fast

    header = laspy.LasHeader(version="1.2", point_format=RGB_POINT_FORMAT)
    header.generating_software = "panodepth"
    header.system_identifier = "metres, z up"
    header.scales = np.full(3, POSITION_RESOLUTION)
    header.offsets = np.zeros(3)
    normal_dimensions = [
        laspy.ExtraBytesParams(
            name, "i2", scales=np.array([NORMAL_RESOLUTION]), offsets=np.zeros(1)
        )
        for name in NORMAL_DIMENSIONS
    ]
    header.add_extra_dims(normal_dimensions)

    cloud = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(len(points), header=header))
    cloud.x, cloud.y, cloud.z = points.T.astype(float)
    cloud.red, cloud.green, cloud.blue = colors.T.astype(np.uint16) * UINT8_TO_UINT16
    cloud.return_number[:] = 1
    cloud.number_of_returns[:] = 1
    for name, values in zip(NORMAL_DIMENSIONS, normals.T, strict=True):
        cloud[name] = values

    buffer = io.BytesIO()  # Given a path, the compressor would hide the cause of a failed write.
    cloud.write(buffer, do_compress=True)
    # A view from `getbuffer` would outlive a failed write, and raise when it is collected.
    path.write_bytes(buffer.getvalue())

import struct

import cv2
import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from panodepth import InputError
from panodepth.io.depth import read_depth, read_normals


@pytest.mark.parametrize("channel_count", [3, 4])
def test_float_tiff_normals_are_read_exactly(make_box_room, tmp_path, channel_count):
    normals = make_box_room(16)[1]
    bgra = np.dstack([normals[..., ::-1], np.ones_like(normals[..., 0])])
    cv2.imwrite(tmp_path / "a.tif", bgra[..., :channel_count], [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    np.testing.assert_array_equal(read_normals(tmp_path / "a.tif"), normals)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_16_bit_normals_keep_their_precision(tmp_path, suffix):
    normals = np.broadcast_to([0.36, -0.48, 0.8], (4, 8, 3))
    stored = np.round((normals + 1) / 2 * 65535).astype(np.uint16)
    cv2.imwrite(tmp_path / f"a.{suffix}", stored[..., ::-1])
    np.testing.assert_allclose(read_normals(tmp_path / f"a.{suffix}"), normals, atol=1e-4)


@pytest.mark.parametrize("channel_count", [1, 3])
@pytest.mark.parametrize("suffix", ["tif", "hdr"])
def test_linear_depth_is_not_tone_mapped(make_box_room, tmp_path, suffix, channel_count):
    depth = make_box_room(16)[0]
    options = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if suffix == "tif" else []
    cv2.imwrite(tmp_path / f"a.{suffix}", np.dstack([depth] * channel_count), options)
    np.testing.assert_allclose(read_depth(tmp_path / f"a.{suffix}"), depth, rtol=0.01)


def test_float_normals_stored_as_colors_are_rejected(make_box_room, tmp_path):
    np.save(tmp_path / "a.npy", (make_box_room(16)[1] + 1) / 2)
    with pytest.raises(InputError, match="expected values from -1 to 1"):
        read_normals(tmp_path / "a.npy")


def test_planar_tiff_is_rejected(tmp_path):
    Image.new("RGB", (8, 4)).save(tmp_path / "a.tif")
    # Pillow writes only interleaved files, so change the tag's entry: tag, type, count and value.
    interleaved, planar = (
        struct.pack("<HHII", TiffImagePlugin.PLANAR_CONFIGURATION, 3, 1, value) for value in (1, 2)
    )
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes().replace(interleaved, planar))
    with pytest.raises(InputError, match="separate planes"):
        read_normals(tmp_path / "a.tif")


@pytest.mark.filterwarnings("ignore:Corrupt EXIF data")
@pytest.mark.parametrize("content", [b"", b"text", b"II*\0", b"II*\0\xff\xff\xff\0", b"MM\0+"])
def test_damaged_file_is_reported(tmp_path, content):
    (tmp_path / "a.tif").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.tif: cannot be read as depth"):
        read_depth(tmp_path / "a.tif")

import io
import os
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin

from panodepth import InputError
from panodepth.io.exr import write_exr
from panodepth.io.image import count_pixels, is_two_to_one, read_image

NOISE_RGB = np.random.default_rng(0).integers(256, size=(16, 32, 3), dtype=np.uint8)
SMOOTH_RGB = cv2.resize(NOISE_RGB[:2, :4] // 2 + 60, (128, 64))


def write_image(path, values):
    """Write `values` in the format that the suffix of `path` names."""
    if path.suffix == ".exr":
        write_exr(path, values)
    elif path.suffix in (".hdr", ".tiff"):
        options = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if path.suffix == ".tiff" else []
        cv2.imwrite(path, values[..., ::-1].astype(np.float32), options)
    elif path.suffix == ".heic":
        pillow_heif.from_pillow(Image.fromarray(values)).save(path)
    else:
        Image.fromarray(values).save(path)


def encode_png(rgb):
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, "PNG")
    return buffer.getvalue()


def write_png_header(path, width, height):
    """Write a small PNG whose header claims the given size."""
    content = encode_png(NOISE_RGB)
    chunk = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    checksum = struct.pack(">I", zlib.crc32(chunk))
    path.write_bytes(content[:12] + chunk + checksum + content[33:])


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(NOISE_RGB, id="uint8"),
        pytest.param(NOISE_RGB / 255, id="float"),
        pytest.param(NOISE_RGB.astype(np.uint16) * 257, id="uint16"),
        pytest.param(np.asfortranarray(NOISE_RGB), id="column-major"),
        pytest.param(Image.fromarray(NOISE_RGB).convert("RGBA"), id="pillow"),
        pytest.param(encode_png(NOISE_RGB), id="bytes"),
    ],
)
def test_in_memory_sources_decode_to_same_pixels(source):
    np.testing.assert_array_equal(read_image(source).rgb, NOISE_RGB)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".hdr", ".exr", ".tiff", ".heic"])
def test_stream_decodes_like_its_file_and_stays_open(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_image(path, SMOOTH_RGB)
    stream = io.BytesIO(path.read_bytes())
    stream.name = str(path)
    for _ in range(2):
        image = read_image(stream)
        np.testing.assert_array_equal(image.rgb, read_image(path).rgb)
    assert image.name == str(path)
    assert image.source is None


def test_open_file_is_recorded_as_source(tmp_path):
    path = tmp_path / "a.png"
    write_image(path, NOISE_RGB)
    with path.open("rb") as file:
        assert read_image(file).source == path


def test_unseekable_stream_is_read():
    read_descriptor, write_descriptor = os.pipe()
    with os.fdopen(write_descriptor, "wb") as writer:
        writer.write(encode_png(NOISE_RGB))
    with os.fdopen(read_descriptor, "rb") as reader:
        np.testing.assert_array_equal(read_image(reader).rgb, NOISE_RGB)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b"", "empty file", id="empty"),
        pytest.param(b"private text", "not an image", id="text"),
        pytest.param(encode_png(NOISE_RGB)[:200], "truncated", id="truncated"),
    ],
)
def test_error_names_stream_and_omits_content(content, cause):
    stream = io.BytesIO(content)
    stream.name = "upload.png"
    with pytest.raises(InputError, match=rf"^upload\.png: {cause}"):
        read_image(stream)
    with pytest.raises(InputError, match=f"^the image: {cause}") as caught:
        read_image(content)
    assert "private" not in str(caught.value)
    assert "PNG" not in str(caught.value)


@pytest.mark.parametrize("source", [None, [1, 2], io.StringIO("text")])
def test_unsupported_source_type_is_rejected(source):
    with pytest.raises(InputError, match=f"its type is {type(source).__name__}; expected a path"):
        read_image(source)


def test_16_bit_grayscale_is_read_despite_wrong_suffix(tmp_path):
    Image.fromarray(NOISE_RGB[..., 0].astype(np.uint16) * 257).save(tmp_path / "a.JPG", "PNG")
    np.testing.assert_array_equal(read_image(tmp_path / "a.JPG").rgb, NOISE_RGB[..., [0, 0, 0]])


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(("orientation", "rotation_degrees"), [(3, 180), (6, 90)])
def test_exif_orientation_is_applied(tmp_path, suffix, orientation, rotation_degrees):
    path = tmp_path / f"a{suffix}"
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(np.rot90(NOISE_RGB, k=rotation_degrees // 90)).save(path, exif=exif)
    np.testing.assert_array_equal(read_image(path).rgb, NOISE_RGB)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (NOISE_RGB[..., 0], r"shape is \(16, 32\)"),
        (NOISE_RGB.astype(np.int32), "dtype is int32"),
        (NOISE_RGB * 1.0, "from 0 to 255; expected floats from 0 to 1"),
        (NOISE_RGB * np.nan, "expected floats from 0 to 1"),
    ],
)
def test_invalid_array_is_rejected(array, cause):
    with pytest.raises(InputError, match=cause):
        read_image(array)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("height", [8200, 50000])
def test_oversized_image_is_rejected_from_header(tmp_path, height):
    write_png_header(tmp_path / "huge.png", width=2 * height, height=height)
    with pytest.raises(InputError, match=r"huge\.png: larger than"):
        read_image(tmp_path / "huge.png")


@pytest.mark.filterwarnings("error")
def test_largest_allowed_image_opens_without_warning(tmp_path):
    write_png_header(tmp_path / "large.png", width=16384, height=8192)
    assert count_pixels(tmp_path / "large.png") == 16384 * 8192


def test_oversized_radiance_file_is_rejected_from_header(tmp_path):
    (tmp_path / "a.hdr").write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 8200 +X 16400\n")
    with pytest.raises(InputError, match="larger than"):
        read_image(tmp_path / "a.hdr")


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_pixels_and_gpano_tags_are_read_despite_wrong_suffix(tmp_path, format_name):
    path = tmp_path / "a.Jpg"
    xmp = b"<x GPano:PosePitchDegrees='90'/>"
    original = Image.fromarray(SMOOTH_RGB)
    match format_name:
        case "PNG":
            png_info = PngImagePlugin.PngInfo()
            png_info.add_itxt("XML:com.adobe.xmp", xmp.decode())
            original.save(path, "PNG", pnginfo=png_info)
        case "TIFF":
            original.save(path, "TIFF", tiffinfo={TiffImagePlugin.XMP: xmp})
        case "HEIF":
            pillow_heif.from_pillow(original).save(path, quality=95, xmp=xmp)
        case _:
            original.save(path, format_name, quality=95, xmp=xmp)
    image = read_image(path)
    assert np.abs(image.rgb - SMOOTH_RGB.astype(int)).mean() < 2
    np.testing.assert_allclose(image.tags.up, (1, 0, 0), atol=1e-9)


@pytest.mark.parametrize("suffix", [".hdr", ".exr", ".tiff"])
def test_tone_mapping_is_invariant_to_scale(tmp_path, suffix):
    radiance = (SMOOTH_RGB / 255) ** 2.2
    radiance[0, 0] = 1e4  # the sun

    def read_at_scale(scale):
        path = tmp_path / f"a{suffix}"
        write_image(path, radiance * scale)
        return read_image(path.replace(tmp_path / "wrong_suffix.png")).rgb.astype(int)

    dim_rgb = read_at_scale(1e-3)
    assert np.abs(dim_rgb - read_at_scale(300)).max() <= 2
    assert np.abs(dim_rgb - SMOOTH_RGB).mean() < 25


@pytest.mark.parametrize("suffix", [".hdr", ".exr", ".heic", ".avif", ".webp", ".png", ".tif"])
def test_truncated_file_is_named_in_error(tmp_path, suffix):
    path = tmp_path / f"partial{suffix}"
    write_image(path, NOISE_RGB.repeat(4, axis=0).repeat(4, axis=1))
    os.truncate(path, path.stat().st_size * 2 // 3)
    with pytest.raises(InputError, match=r"partial\.\w+: (truncated|not an image)"):
        read_image(path)


def test_two_to_one_check_applies_tolerance():
    assert is_two_to_one(height=500, width=1010)
    assert not is_two_to_one(height=500, width=1011)
    assert is_two_to_one(height=8, width=17)
    assert is_two_to_one(height=8, width=16, tolerance=0)
    assert not is_two_to_one(height=8, width=17, tolerance=0)

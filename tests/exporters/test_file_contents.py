"""Each file is read by a different library from the one that wrote it."""

import io

import av
import cv2
import laszip
import numpy as np
import pygltflib
import pytest
import trimesh
from PIL import ExifTags, Image

from panodepth import Result
from panodepth.cli import main
from panodepth.sphere.rotation import rotation

HEIGHT = 256
WIDTH = 512
BOX_BOUNDS = np.array([(-2, -3, -1.5), (4, 1, 1.2)])  # the default of `make_box_room`
LAS_RECORD = np.dtype(
    [("xyz", "<i4", 3), ("attributes", "V8"), ("rgb", "<u2", 3), ("normal", "<i2", 3)]
)


@pytest.fixture(scope="module", params=["leveled by floor", "leveled by up vector"])
def box_result(request, make_box_room):
    """The box room from a tilted camera. Each wall's color encodes its normal in the world."""
    if request.param == "leveled by floor":
        camera_rotation = rotation(pitch=0.03, roll=-0.02)
        up = None
    else:
        camera_rotation = rotation(pitch=0.3, roll=-1.2)
        up = camera_rotation[2]
    depth, normals = make_box_room(HEIGHT, camera_rotation=camera_rotation)
    rgb = (normals @ camera_rotation.T * 100 + 128.5).astype(np.uint8)
    return Result(rgb, depth, normals, confidence=None, up=up)


def make_depth_result(depth):
    return Result(np.zeros((*depth.shape, 3), np.uint8), depth, normals=None, confidence=None)


def assert_matches_box_room(points, normals, colors):
    assert len(points) > 0.99 * HEIGHT * WIDTH
    np.testing.assert_allclose([points.min(axis=0), points.max(axis=0)], BOX_BOUNDS, atol=0.01)
    assert np.abs(colors - (normals * 100 + 128)).mean() < 2
    # Every normal faces the camera, from which the nearest wall is 1 m away.
    assert ((points * normals).sum(axis=1) < -0.99).all()


def read_buffer_view(gltf, view_index):
    view = gltf.bufferViews[view_index]
    return gltf.binary_blob()[view.byteOffset : view.byteOffset + view.byteLength]


def read_accessor(gltf, accessor_index, *, dtype, column_count):
    content = read_buffer_view(gltf, gltf.accessors[accessor_index].bufferView)
    return np.frombuffer(content, dtype).reshape(-1, column_count)


def gltf_to_world(vectors):
    return np.column_stack([-vectors[:, 2], -vectors[:, 0], vectors[:, 1]])


def test_ply_holds_leveled_cloud(box_result, tmp_path):
    path = tmp_path / "room.PLY"
    box_result.save(path)
    with path.open("rb") as file:
        cloud = trimesh.exchange.ply.load_ply(file)
    colors = cloud["vertex_colors"][:, :3]
    assert_matches_box_room(cloud["vertices"], cloud["vertex_normals"], colors)


def test_laz_holds_leveled_cloud(box_result, tmp_path):
    path = tmp_path / "room.laz"
    box_result.save(path)
    with path.open("rb") as file:
        reader = laszip.LasUnZipper(file)
        content = bytearray(reader.header.number_of_point_records * LAS_RECORD.itemsize)
        reader.decompress_into(content)
        meters_per_unit = reader.header.x_scale_factor
    records = np.frombuffer(content, LAS_RECORD)
    points = records["xyz"] * meters_per_unit
    assert_matches_box_room(points, records["normal"] / 1e4, records["rgb"] / 257)


def test_glb_holds_closed_textured_mesh(box_result, tmp_path):
    path = tmp_path / "room.glb"
    box_result.save(path)
    gltf = pygltflib.GLTF2.load(path)
    (primitive,) = gltf.meshes[0].primitives
    attributes = primitive.attributes
    points = read_accessor(gltf, attributes.POSITION, dtype="<f4", column_count=3)
    normals = read_accessor(gltf, attributes.NORMAL, dtype="<f4", column_count=3)
    uv_coordinates = read_accessor(gltf, attributes.TEXCOORD_0, dtype="<f4", column_count=2)
    faces = read_accessor(gltf, primitive.indices, dtype="<u4", column_count=3)
    texture_file = io.BytesIO(read_buffer_view(gltf, gltf.images[0].bufferView))
    texture = np.asarray(Image.open(texture_file))

    columns, rows = (uv_coordinates * (WIDTH, HEIGHT)).astype(int).T
    colors = texture[rows, columns % WIDTH]
    assert_matches_box_room(gltf_to_world(points), gltf_to_world(normals), colors)
    # A closed mesh whose faces point inward has a negative signed volume.
    first, second, third = points[faces.T]
    signed_volume = np.sum(first * np.cross(second, third)) / 6
    assert signed_volume == pytest.approx(-6 * 4 * 2.7, rel=0.01)


def test_top_view_matches_recorded_scale(box_result, tmp_path):
    path = tmp_path / "room.plan.png"
    box_result.save(path)
    with Image.open(path) as file:
        pixels_per_meter = float(file.info["pixels_per_metre"])
    image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    wall_gray = 30
    above_scale_bar = image[:-50]
    wall_rows, wall_columns = np.nonzero((above_scale_bar == wall_gray).all(axis=-1))
    camera_pixel = np.argwhere((image == (220, 40, 40)).all(axis=-1)).mean(axis=0)

    front_distance, left_distance = camera_pixel - (wall_rows.min(), wall_columns.min())
    lengths = np.array([front_distance, left_distance, np.ptp(wall_rows), np.ptp(wall_columns)])
    np.testing.assert_allclose(lengths / pixels_per_meter, [4, 1, 6, 4], atol=0.03)
    scale_bar_length = np.argmax(image[-25, 20:, 0] != wall_gray)
    assert scale_bar_length == round(pixels_per_meter)
    interior = image[wall_rows.min() : wall_rows.max(), wall_columns.min() : wall_columns.max()]
    unfilled_fraction = np.mean(interior[..., 2] > 250)
    assert unfilled_fraction < 0.02


@pytest.mark.parametrize(("max_depth", "units_per_meter"), [(65.5, 1000), (66, 100), (900, 10)])
def test_depth_png_records_unit_that_avoids_clipping(tmp_path, max_depth, units_per_meter):
    path = tmp_path / "a.png"
    make_depth_result(np.array([[1.5, max_depth], [np.inf, np.nan]], np.float32)).save(path)
    with Image.open(path) as file:
        assert file.info["units_per_metre"] == str(units_per_meter)
    stored_values = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    np.testing.assert_allclose(stored_values / units_per_meter, [[1.5, max_depth], [0, 0]])


def test_normals_exr_holds_half_floats(box_result, tmp_path):
    path = tmp_path / "room.normals.exr"
    box_result.save(path)
    with av.open(str(path)) as file:
        green, blue, red = (np.frombuffer(plane, "<f2") for plane in next(file.decode()).planes)
    actual = np.column_stack([red, green, blue])
    np.testing.assert_allclose(actual, box_result.normals.reshape(-1, 3), atol=1e-3)


def test_npy_holds_noncontiguous_map(tmp_path):
    depth = np.arange(12, dtype=np.float32).reshape(4, 3).T
    make_depth_result(depth).save(tmp_path / "a.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), depth, strict=True)


def test_outputs_exclude_input_metadata(room_image, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET-DATUM"
    input_path = tmp_path / "SECRET.jpg"
    image = Image.fromarray(room_image[::4, ::4])
    image.save(input_path, exif=exif, xmp=b"SECRET", comment="SECRET")
    output_directory = tmp_path / "output"
    options = ["-o", str(output_directory), "--format", "png,npy,ply,laz,glb,plan"]

    assert main(["predict", str(input_path), *options]) == 0

    paths = list(output_directory.iterdir())
    assert len(paths) == 11
    assert [path.name for path in paths if b"SECRET" in path.read_bytes()] == []

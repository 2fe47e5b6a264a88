"""The viewer in headless Chromium. It shows the box room's exact depth, so lengths are known."""

import shutil

import numpy as np
import pytest
import trimesh
from playwright.sync_api import expect, sync_playwright

from panodepth import Result
from panodepth.viewer.cloud import DisplayCloud
from panodepth.viewer.page import Page
from panodepth.viewer.server import start_server

NAME_WITH_MARKUP = "<b>{1+1} *room*.jpg"
# These keep the browser's own background requests on this machine.
BROWSER_FLAGS = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
CAMERA_TRANSITION_MILLISECONDS = 2000


@pytest.fixture(scope="module")
def box_result(make_box_room):
    depth, normals = make_box_room(128)
    return Result((normals * 100 + 128).astype(np.uint8), depth, normals, confidence=None)


@pytest.fixture(scope="module")
def viewer(box_result, default_model):
    server = start_server(8391)
    page = Page(server, default_model.predict)
    page.show_result(box_result, NAME_WITH_MARKUP)
    yield page
    server.stop()


@pytest.fixture(scope="module")
def requested_urls():
    return []


@pytest.fixture(scope="module")
def tab(viewer, requested_urls):
    executable = shutil.which("chromium") or shutil.which("google-chrome")
    if executable is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=BROWSER_FLAGS)
        # WebGL is rendered in software here, so its cost is proportional to the pixel count.
        tab = browser.new_page(viewport={"width": 1000, "height": 760}, device_scale_factor=0.25)
        tab.on("request", lambda request: requested_urls.append(request.url))
        tab.set_default_timeout(60_000)
        expect.set_options(timeout=30_000)
        tab.goto(f"http://127.0.0.1:{viewer.server.get_port()}")
        yield tab
        browser.close()


def find_field(tab, label):
    next_input = "xpath=following::*[self::input or self::textarea][1]"
    return tab.get_by_text(label, exact=True).locator(next_input)


def click_button(tab, label):
    tab.get_by_role("button", name=label).click()


def click_world_point(tab, viewer, point):
    """Click the pixel to which the client's camera projects `point`."""
    (client,) = viewer.server.get_clients().values()
    camera = client.camera
    camera_rotation = trimesh.transformations.quaternion_matrix(camera.wxyz)[:3, :3]
    right, down, forward = (np.array(point) - camera.position) @ camera_rotation
    canvas = tab.locator("canvas").first.bounding_box()
    focal_length = canvas["height"] / 2 / np.tan(camera.fov / 2)
    x = canvas["x"] + canvas["width"] / 2 + focal_length * right / forward
    y = canvas["y"] + canvas["height"] / 2 + focal_length * down / forward
    tab.mouse.click(x, y)


def test_measurement_rescales_download(tab, viewer):
    expect(find_field(tab, "Photo")).to_have_value(NAME_WITH_MARKUP)
    length_field = find_field(tab, "Length")
    tab.wait_for_timeout(CAMERA_TRANSITION_MILLISECONDS)

    click_world_point(tab, viewer, (1.5, 0, -1.5))
    expect(length_field).to_have_value("Click a second point")
    click_world_point(tab, viewer, (0.3, -1.6, -1.5))
    expect(length_field).not_to_have_value("Click a second point")
    assert float(length_field.input_value().removesuffix(" m")) == pytest.approx(2, abs=0.1)

    find_field(tab, "True length, m").fill("3")
    click_button(tab, "Scale to this length")
    expect(length_field).to_have_value("3.000 m")
    assert viewer.controls.camera_height.value == pytest.approx(2.25, abs=0.12)

    find_field(tab, "Camera height, m").fill("3")
    click_button(tab, "Scale to this height")
    expect(length_field).not_to_have_value("3.000 m")
    with tab.expect_download() as download:
        click_button(tab, "Download")
    cloud = trimesh.load(download.value.path(), "ply")
    np.testing.assert_allclose(cloud.extents, [12, 8, 5.4], atol=0.02)


def test_invalid_upload_is_reported_by_name(tab):
    upload = {"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b"text"}
    tab.locator("input[type=file]").set_input_files(upload)
    expected = "notes.jpg: not an image in a format that panodepth reads"
    expect(find_field(tab, "Problem")).to_have_value(expected)


def test_upload_is_shown_without_remote_requests(tab, viewer, example_directory, requested_urls):
    tab.locator("input[type=file]").set_input_files(example_directory / "city.jpg")
    expect(find_field(tab, "Photo")).to_have_value("city.jpg")
    assert list(viewer.controls.layer_name.options) == ["Color", "Depth", "Normals", "Confidence"]
    assert requested_urls
    local_prefixes = ("http://127.0.0.1", "blob:", "data:")
    assert [url for url in requested_urls if not url.startswith(local_prefixes)] == []


def test_display_cloud_hides_ceiling(box_result):
    cloud = DisplayCloud(box_result.to_panorama())
    upward_ray = {"origin": np.zeros(3), "direction": np.array([0, 0, 1.0])}
    assert cloud.pick_point(**upward_ray, include_ceiling=True)[2] == pytest.approx(1.2)
    assert cloud.pick_point(**upward_ray, include_ceiling=False) is None
    points = cloud.get_points(include_ceiling=False)
    assert cloud.get_colors("Depth", include_ceiling=False).shape == points.shape

"""Drawing in the page's 3D view. All lengths are in meters, at the displayed scale."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import viser

from ..geometry.measurement import measure_distance

RULER_COLOR = (255, 40, 160)
# The lengths below are in units of the cloud's radius. The initial view is from behind and above
# the panorama's camera.
VIEW_POSITION = (-0.9, 0, 1.9)
VIEW_TARGET = (0, 0, -0.15)
POINT_SIZE = 1 / 160
ENDPOINT_RADIUS = 3 * POINT_SIZE


def reset_view(server: viser.ViserServer, cloud_radius: float) -> None:
    """Frame the cloud, for connected clients and for future ones."""
    cameras: list[Any] = [server.initial_camera]
    cameras += [client.camera for client in server.get_clients().values()]
    for camera in cameras:
        camera.position = cloud_radius * np.array(VIEW_POSITION)
        camera.look_at = cloud_radius * np.array(VIEW_TARGET)


def draw_cloud(
    scene: viser.SceneApi, *, points: np.ndarray, colors: np.ndarray, cloud_radius: float
) -> None:
    """Replace the cloud with (N, 3) `points` in (N, 3) uint8 `colors`."""
    scene.add_point_cloud(
        "/cloud",
        points,
        colors,
        point_size=POINT_SIZE * cloud_radius,
        precision="float32",
        point_shading="flat",
    )


def draw_ruler(scene: viser.SceneApi, endpoints: Sequence[np.ndarray], cloud_radius: float) -> None:
    """Replace the ruler. It marks up to two `endpoints`, and joins two with a labeled line."""
    scene.add_frame("/ruler", show_axes=False).remove()  # removes the previous ruler's children
    scene.add_frame("/ruler", show_axes=False)
    for index, endpoint in enumerate(endpoints):
        scene.add_icosphere(
            f"/ruler/{index}",
            radius=ENDPOINT_RADIUS * cloud_radius,
            color=RULER_COLOR,
            position=endpoint,
        )
    if len(endpoints) == 2:
        start, end = endpoints
        scene.add_line_segments(
            "/ruler/line", np.array([endpoints]), RULER_COLOR, thickness=4, thickness_units="screen"
        )
        label = f"{measure_distance(start, end):.2f} m"
        scene.add_label("/ruler/label", label, position=(start + end) / 2)

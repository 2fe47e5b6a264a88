"""The page's state, and the handlers of its events."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import viser

from ..errors import InputError, ParameterFormatter, describe_error, format_python_parameter
from ..geometry.measurement import (
    compute_scale_from_camera_height,
    compute_scale_from_length,
    measure_distance,
)
from ..inference.result import Result
from .cloud import DisplayCloud
from .controls import FIRST_POINT_PROMPT, SECOND_POINT_PROMPT, Controls
from .hints import make_parameter_formatter
from .scene import draw_cloud, draw_ruler, reset_view
from .transfer import export_to_bytes, open_upload

type EventHandler = Callable[[Any], None]


@dataclass
class PageState:
    """The open image. Its lengths are at the predicted scale; `scale` is applied for display."""

    image_name: str
    result: Result
    cloud: DisplayCloud
    camera_height: float | None
    scale: float = 1.0
    endpoints: list[np.ndarray] = field(default_factory=list)
    """The zero to two points of the current measurement."""


class Page:
    """Displays one result at a time, which all clients share.

    Attributes:
        state: None until a result is shown.
    """

    def __init__(
        self,
        server: viser.ViserServer,
        predict: Callable[[BinaryIO], Result],
        format_startup_option: ParameterFormatter = format_python_parameter,
    ) -> None:
        """Add the page to `server`.

        Args:
            predict: Called with each uploaded image.
            format_startup_option: Spells the options of `predict` in error messages.
        """
        self.server = server
        self.controls = Controls(server.gui)
        self.state: PageState | None = None
        self._predict = predict
        self._format_parameter = make_parameter_formatter(format_startup_option)
        self._lock = threading.RLock()  # viser calls handlers from a thread pool
        self._attach_handlers()

    def show_result(self, result: Result, image_name: str) -> None:
        """Display `result` at its own scale, and clear the measurement."""
        state = PageState(
            image_name=image_name.encode(errors="replace").decode(),  # without surrogates
            result=result,
            cloud=DisplayCloud(result.to_panorama()),
            camera_height=result.camera_height,
        )
        with self._lock:
            self.state = state
            self.controls.image_name.value = state.image_name
            self.controls.layer_name.options = list(state.cloud.layers)
            reset_view(self.server, state.cloud.radius)
            self._set_scale(state, 1.0)

    def _attach_handlers(self) -> None:
        controls = self.controls
        controls.upload_button.on_upload(self._report_errors(self._handle_upload))
        controls.layer_name.on_update(self._bind_state(self._handle_display_change))
        controls.show_ceiling.on_update(self._bind_state(self._handle_display_change))
        controls.scale_to_length_button.on_click(self._bind_state(self._handle_scale_to_length))
        controls.scale_to_height_button.on_click(self._bind_state(self._handle_scale_to_height))
        controls.download_button.on_click(self._bind_state(self._handle_download))
        self.server.scene.on_click()(self._bind_state(self._handle_scene_click))

    def _report_errors(self, handler: EventHandler) -> EventHandler:
        """Return a handler that calls `handler` under the lock, and displays its error."""

        def handle_event(event: Any) -> None:
            with self._lock:
                try:
                    handler(event)
                except (InputError, OSError) as error:
                    self.controls.show_error(describe_error(error, self._format_parameter))
                else:
                    self.controls.hide_error()

        return handle_event

    def _bind_state(self, handler: Callable[[PageState, Any], None]) -> EventHandler:
        """Like `_report_errors`, for a handler that applies only while a result is shown."""

        def handle_event(event: Any) -> None:
            if self.state is not None:
                handler(self.state, event)

        return self._report_errors(handle_event)

    def _handle_upload(self, event: object) -> None:
        upload = self.controls.upload_button.value
        result = self._predict(open_upload(upload.name, upload.content))
        self.show_result(result, upload.name)

    def _handle_display_change(self, state: PageState, event: object) -> None:
        self._update_cloud(state)

    def _handle_scene_click(self, state: PageState, event: viser.SceneClickEvent) -> None:
        point = state.cloud.pick_point(
            origin=np.array(event.ray_origin) / state.scale,
            direction=np.array(event.ray_direction),
            include_ceiling=self.controls.show_ceiling.value,
        )
        if point is None:
            return
        if len(state.endpoints) == 2:
            state.endpoints.clear()
        state.endpoints.append(point)
        self._update_ruler(state)

    def _handle_scale_to_length(self, state: PageState, event: object) -> None:
        if len(state.endpoints) < 2:
            raise InputError("First click the two endpoints of the known length.")
        start, end = state.endpoints
        scale = compute_scale_from_length(start, end, self.controls.true_length.value)
        self._set_scale(state, scale)

    def _handle_scale_to_height(self, state: PageState, event: object) -> None:
        scale = compute_scale_from_camera_height(
            state.result.to_panorama(), self.controls.camera_height.value, state.image_name
        )
        self._set_scale(state, scale)

    def _handle_download(self, state: PageState, event: viser.GuiEvent) -> None:
        assert event.client is not None  # a button is only ever clicked by a client
        suffix = self.controls.download_suffix
        content = export_to_bytes(state.result.scaled(state.scale), suffix)
        file_name = Path(state.image_name).stem + suffix
        event.client.send_file_download(file_name, content, save_immediately=True)

    def _set_scale(self, state: PageState, scale: float) -> None:
        state.scale = scale
        if state.camera_height is not None:
            self.controls.camera_height.value = round(scale * state.camera_height, 2)
        self._update_cloud(state)
        self._update_ruler(state)

    def _update_cloud(self, state: PageState) -> None:
        layer_name = self.controls.layer_name.value
        include_ceiling = self.controls.show_ceiling.value
        self.controls.thumbnail.image = np.ascontiguousarray(state.cloud.layers[layer_name])
        draw_cloud(
            self.server.scene,
            points=state.scale * state.cloud.get_points(include_ceiling=include_ceiling),
            colors=state.cloud.get_colors(layer_name, include_ceiling=include_ceiling),
            cloud_radius=state.scale * state.cloud.radius,
        )

    def _update_ruler(self, state: PageState) -> None:
        endpoints = [state.scale * endpoint for endpoint in state.endpoints]
        draw_ruler(self.server.scene, endpoints, state.scale * state.cloud.radius)
        match endpoints:
            case []:
                self.controls.measured_length.value = FIRST_POINT_PROMPT
            case [_]:
                self.controls.measured_length.value = SECOND_POINT_PROMPT
            case [start, end]:
                length = measure_distance(start, end)
                self.controls.measured_length.value = f"{length:.3f} m"
                self.controls.true_length.value = round(length, 3)

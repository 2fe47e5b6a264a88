"""The widgets of the page's side panel."""

from typing import Any

import numpy as np

from ..exporters.formats import OUTPUT_SUFFIXES
from .cloud import DEFAULT_LAYER

TRUE_LENGTH_LABEL = "True length, m"
CAMERA_HEIGHT_LABEL = "Camera height, m"
FIRST_POINT_PROMPT = "Click two points"
SECOND_POINT_PROMPT = "Click a second point"


class Controls:
    """Creates the widgets, in their order on the page. `Page` attaches their handlers.

    File names and errors go into plain text fields only, because viser evaluates markdown as MDX.
    """

    def __init__(self, gui: Any) -> None:
        """`gui` is a `viser.GuiApi`, whose widgets' values mypy would consider read-only."""
        self.upload_button = gui.add_upload_button("Open a photo")
        self.image_name = gui.add_text("Photo", "", disabled=True)
        self.error_message = gui.add_text(
            "Problem", "", multiline=True, disabled=True, visible=False
        )
        self.layer_name = gui.add_dropdown("Show", [DEFAULT_LAYER])
        placeholder = np.full((2, 4, 3), 230, np.uint8)
        self.thumbnail = gui.add_image(placeholder, format="jpeg")
        self.show_ceiling = gui.add_checkbox("Ceiling", False)
        with gui.add_folder("Measure"):
            self.measured_length = gui.add_text("Length", FIRST_POINT_PROMPT, disabled=True)
            self.true_length = gui.add_number(TRUE_LENGTH_LABEL, 1.0, min=0.001, step=0.001)
            self.scale_to_length_button = gui.add_button("Scale to this length")
            self.camera_height = gui.add_number(CAMERA_HEIGHT_LABEL, 1.6, min=0.01, step=0.01)
            self.scale_to_height_button = gui.add_button("Scale to this height")
        with gui.add_folder("Save"):
            file_types = [suffix.removeprefix(".") for suffix in OUTPUT_SUFFIXES]
            self.file_type = gui.add_dropdown("File", file_types, initial_value="ply")
            self.download_button = gui.add_button("Download")

    @property
    def download_suffix(self) -> str:
        return f".{self.file_type.value}"

    def show_error(self, message: str) -> None:
        self.error_message.value = message
        self.error_message.visible = True

    def hide_error(self) -> None:
        self.error_message.visible = False

"""The viewer's spelling of the library's parameters, for error messages."""

from ..errors import ParameterFormatter
from .controls import CAMERA_HEIGHT_LABEL, TRUE_LENGTH_LABEL

CONTROL_LABELS = {"camera_height": CAMERA_HEIGHT_LABEL, "true_length": TRUE_LENGTH_LABEL}


def make_parameter_formatter(format_startup_option: ParameterFormatter) -> ParameterFormatter:
    """Return a formatter that names a parameter's control in the page.

    The prediction options have no controls, and can be changed only by restarting the viewer.
    `format_startup_option` spells those.
    """

    def format_parameter(parameter: str, value: object) -> str:
        if parameter not in CONTROL_LABELS:
            return f"{format_startup_option(parameter, value)} (set when the viewer starts)"
        control = f'"{CONTROL_LABELS[parameter]}"'
        return control if value is None else f"{value} for {control}"

    return format_parameter

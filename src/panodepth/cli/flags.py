"""The command line's spelling of the library's parameters, for error messages."""

# All other flags are the parameter's name, with hyphens.
IRREGULAR_FLAGS = {
    "output": "-o",
    "formats": "--format",
    "list_file": "--list",
    "rgb_pattern": "--rgb",
    "depth_pattern": "--depth",
    "scene_type": "--places",
    "camera_height_range": "--camera-heights",
}


def format_flag(parameter: str, value: object) -> str:
    """Return the flag for `parameter`, followed by `value` unless that is None or True."""
    flag = IRREGULAR_FLAGS.get(parameter, "--" + parameter.replace("_", "-"))
    if value is None or value is True:
        return flag
    return f"{flag} {value}"

from panodepth.cli.flags import format_flag
from panodepth.errors import Hint, InputError, ParameterError, describe_error
from panodepth.viewer.hints import make_parameter_formatter

format_parameter = make_parameter_formatter(format_flag)


def test_parameter_with_control_is_named_by_label():
    error = ParameterError("true_length", 0, expected="a positive number")
    expected = '"True length, m" is 0; expected a positive number'
    assert describe_error(error, format_parameter) == expected


def test_parameter_without_control_is_named_as_startup_option():
    error = InputError("a.jpg: not a full panorama", [Hint("use {}", "fov", 180)])
    expected = "a.jpg: not a full panorama; use --fov 180 (set when the viewer starts)"
    assert describe_error(error, format_parameter) == expected

import pickle

import pytest

from panodepth.cli.flags import format_flag
from panodepth.errors import Hint, InputError, ParameterError, check_range, describe_error

HINTS = [Hint("if it holds two eyes, use {}", "stereo", True), Hint("or give {}", "list_file")]


def test_each_interface_spells_its_own_parameters():
    error = InputError("{a}.jpg: is square", HINTS)
    prefix = "{a}.jpg: is square; if it holds two eyes, use"
    assert str(error) == f"{prefix} stereo=True; or give list_file"
    assert describe_error(error, format_flag) == f"{prefix} --stereo; or give --list"


def test_range_error_carries_parameter_and_value():
    with pytest.raises(ParameterError) as raised:
        check_range("camera_height", 0, 1, 9)
    assert (raised.value.parameter, raised.value.value) == ("camera_height", 0)
    assert describe_error(raised.value, format_flag) == "--camera-height is 0; expected 1 to 9"


@pytest.mark.parametrize("error", [InputError("x", HINTS), ParameterError("fov", 5, "30", HINTS)])
def test_errors_survive_transfer_between_processes(error):
    restored = pickle.loads(pickle.dumps(error))
    assert type(restored) is type(error)
    assert describe_error(restored, format_flag) == describe_error(error, format_flag)

import numpy as np
import pytest

from panodepth.io.gpano import parse_gpano_tags


@pytest.mark.parametrize("text", ["+12", "1.2E+01", "1.2e1", "120E-1"])
def test_number_can_have_sign_and_exponent(text):
    actual = parse_gpano_tags(f'GPano:PosePitchDegrees="{text}"').up
    expected = parse_gpano_tags('GPano:PosePitchDegrees="12"').up
    np.testing.assert_allclose(actual, expected)

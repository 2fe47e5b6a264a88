"""The pixels that a mask with an alpha channel excludes."""

import numpy as np
import pytest
from PIL import Image

from panodepth import Options
from panodepth.inference.masks import compute_valid_mask
from panodepth.inference.projection import Projection
from panodepth.io.image import read_image
from panodepth.sphere.window import FULL_SPHERE

# Pairs of an RGBA color, and whether the mask is expected to keep its pixels.
KEPT_WHITE = ((255, 255, 255, 255), True)
KEPT_GRAY = ((60, 60, 60, 255), True)
KEPT_TRANSPARENT = ((0, 0, 0, 0), True)
EXCLUDED_WHITE = ((255, 255, 255, 255), False)
EXCLUDED_BLACK = ((0, 0, 0, 255), False)
EXCLUDED_TRANSPARENT = ((255, 255, 255, 0), False)


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([KEPT_WHITE] * 12 + [EXCLUDED_BLACK] * 3 + [EXCLUDED_TRANSPARENT], id="both"),
        pytest.param([KEPT_WHITE, KEPT_GRAY] * 7 + [EXCLUDED_TRANSPARENT] * 2, id="erased"),
        pytest.param([KEPT_TRANSPARENT] * 14 + [EXCLUDED_WHITE, EXCLUDED_BLACK], id="painted"),
        pytest.param([KEPT_TRANSPARENT] * 7 + [EXCLUDED_BLACK] * 9, id="mostly painted"),
    ],
)
def test_mask_with_alpha_excludes_black_erased_and_painted_pixels(rows):
    colors, expected = zip(*rows, strict=True)
    rgba = np.tile(np.array(colors, np.uint8)[:, None], (1, 32, 1))
    image = read_image(np.zeros((16, 32, 3), np.uint8))
    options = Options(mask=Image.fromarray(rgba))
    valid_mask = compute_valid_mask(image, Projection(1, FULL_SPHERE), options)
    np.testing.assert_array_equal(valid_mask[:, 0], expected)

import cv2
import numpy as np

from panodepth.exporters.formats import EXPORTERS
from panodepth.io.image import IMAGE_SUFFIXES
from panodepth.training.self_training.labeling import find_photos
from panodepth.worlds.assets.sources import AssetSources


def test_rendering_and_training_find_same_images(tmp_path):
    (tmp_path / "directory.jpg").mkdir()
    image_path = tmp_path / "directory.jpg" / "a.hdr"
    cv2.imwrite(image_path, np.ones((16, 32, 3), np.float32))
    result_names = [f"a{suffix}" for suffix in EXPORTERS if suffix.endswith(tuple(IMAGE_SUFFIXES))]
    for name in ".hidden.jpg", *result_names:
        (tmp_path / name).write_bytes(image_path.read_bytes())
    assert find_photos(tmp_path) == [image_path]
    assert len(AssetSources(photos=tmp_path).load_assets().photos) == 1

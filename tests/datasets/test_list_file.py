import re

import pytest

from panodepth import InputError
from panodepth.datasets.source import DatasetSource


@pytest.fixture
def select_stems(write_paired_dataset, tmp_path):
    """Return a function that gives the stems of the images that a list file's text selects."""
    directory = write_paired_dataset(
        "house1/rgb/{}.jpg", "house1/depth/{}.png", scale=1000, names=["a", "Küche v1.old 2"]
    )

    def list_selected_stems(text, encoding="utf-8", subdirectory=""):
        list_file = tmp_path / "list.txt"
        list_file.write_text(text, encoding)
        source = DatasetSource(
            directory / subdirectory,
            list_file=list_file,
            rgb_pattern="rgb/*.jpg",
            depth_pattern="depth/*.png",
            depth_scale=1000,
        )
        dataset = source.open("test")
        return [dataset.get_name(index).rpartition("/")[2] for index in dataset.list_indices()]

    return list_selected_stems


@pytest.mark.parametrize(
    "line",
    [
        "a.jpg",
        "./house1/rgb/a.jpg",
        "pairs/house1/rgb/a.jpg",
        "/rgb/a.jpg",
        "../../elsewhere/house1/rgb/a.jpg house1/depth/a.png",
        '"C:\\my scans\\house1\\rgb\\a.jpg"',
        "'rgb/a.jpg','depth/a.png'",
        "rgb/a.jpg;depth/a.png",
        "rgb/a.jpg\tdepth/a.png",
        "rgb/a.jpg\nhouse1/rgb/a.jpg",
    ],
)
def test_list_line_selects_matching_image(select_stems, line):
    assert select_stems(line) == ["a"]


def test_path_can_contain_spaces_and_dots(select_stems):
    assert select_stems("rgb/Küche v1.old 2.jpg depth/x.png") == ["Küche v1.old 2"]


@pytest.mark.parametrize(
    ("line", "subdirectory"),
    [
        ("other_house/rgb2/a.jpg", ""),
        ("house2/rgb/a.jpg", ""),
        ("house2/rgb/a.jpg", "house1"),
        ("/data/house2/rgb/a.jpg", ""),
        ("/data/house1/rgb2/a.jpg", "house1"),
    ],
)
def test_missing_image_does_not_match_another_directory(select_stems, line, subdirectory):
    with pytest.raises(InputError, match=re.escape(f"{line} is not among")):
        select_stems(line, subdirectory=subdirectory)


def test_two_paths_cannot_select_one_image(select_stems):
    with pytest.raises(InputError, match="both match"):
        select_stems("/data/house1/rgb/a.jpg\n/data/house2/rgb/a.jpg", subdirectory="house1")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encoding_is_reported(select_stems, encoding):
    with pytest.raises(InputError, match="encoding is not UTF-8"):
        select_stems("rgb/Küche v1.old 2.jpg", encoding)

import pytest

from panodepth.io.atomic import find_temporary_files, write_atomically


def test_failed_write_keeps_previous_file(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        assert find_temporary_files(tmp_path) == [temporary_path]
        raise OSError("disk full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["missing/a.txt", "file/a.txt", "directory"])
def test_error_names_requested_path(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "directory").mkdir()
    with pytest.raises(OSError) as raised, write_atomically(tmp_path / name) as temporary_path:
        temporary_path.write_text("new")
    assert raised.value.filename == str(tmp_path / name)
    assert ".partial" not in str(raised.value)

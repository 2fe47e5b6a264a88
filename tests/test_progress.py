import sys

import pytest

from panodepth.progress import track_progress


@pytest.mark.parametrize(("total", "line_count"), [(0, 0), (19, 0), (20, 20), (47, 20)])
def test_log_output_has_bounded_line_count(capsys, total, line_count):
    assert list(track_progress(range(total), "Counting")) == list(range(total))
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == line_count
    if lines:
        assert lines[-1] == f"Counting: {total} of {total}"


def test_terminal_output_is_a_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert list(track_progress(iter("abc"), "Counting", total=3)) == ["a", "b", "c"]
    output = capsys.readouterr()
    assert "100%" in output.err
    assert not output.out

import numpy as np
import pytest

from panodepth import InputError, Result
from panodepth.cli import main
from panodepth.errors import ParameterError
from panodepth.inference.scale_smoothing import ScaleSmoother
from panodepth.io.exr import read_exr

COLUMNS_PER_FRAME = 37


@pytest.fixture(scope="module")
def frames(room_image):
    """The frames of a camera that rotates about the vertical axis."""
    return [np.roll(room_image[::2, ::2], COLUMNS_PER_FRAME * index, axis=1) for index in range(8)]


def test_scale_smoother_suppresses_noise_and_follows_height_change(make_box_room):
    depth, normals = make_box_room(64)
    result = Result(np.zeros((64, 128, 3), np.uint8), depth, normals, confidence=None)
    smoother = ScaleSmoother(camera_height=None)
    scales = np.repeat([1, 2], 40) * np.random.default_rng(0).normal(1, 0.05, 80)
    heights = np.array(
        [smoother.rescale_result(result.scaled(scale)).camera_height for scale in scales]
    )
    assert np.abs(np.diff(np.log(heights[15:40]))).max() < 0.01
    assert heights[[39, 79]] == pytest.approx([1.5, 3], rel=0.03)


def test_predict_video_applies_camera_height(default_model, frames, write_video, tmp_path):
    path = write_video(tmp_path / "a.mkv", frames)
    results = default_model.predict_video(path, camera_height=1.7, every=3)
    assert [result.camera_height for result in results] == pytest.approx([1.7] * 3, rel=0.01)


def test_zero_frame_interval_is_rejected(default_model, tmp_path):
    with pytest.raises(ParameterError, match="every is 0; expected at least 1"):
        next(default_model.predict_video(tmp_path / "a.mkv", every=0))


def test_command_writes_each_frame_and_resumes(frames, write_video, tmp_path):
    command = ["predict", str(tmp_path / "walk.MP4"), "-o", str(tmp_path / "out")]
    for frame_count in 3, 2:  # The second run must remove the first one's extra frame.
        write_video(tmp_path / "walk.MP4", frames[:frame_count])
        assert main(command) == 0
        paths = sorted((tmp_path / "out/walk.frames").glob("*.depth.exr"))
        assert [path.name[:6] for path in paths] == [f"{index:06d}" for index in range(frame_count)]
    first_depth, second_depth = (read_exr(path) for path in paths)
    expected = np.roll(first_depth, COLUMNS_PER_FRAME, axis=1)
    assert np.abs(np.log(expected / second_depth)).mean() < 0.06
    modification_time = paths[0].stat().st_mtime_ns
    assert main(command) == 0
    assert paths[0].stat().st_mtime_ns == modification_time
    paths[1].unlink()
    assert main(command) == 0
    assert paths[1].exists()


@pytest.mark.parametrize("kept_fraction", [0, 0.01, 0.7])
@pytest.mark.parametrize("container_options", [{}, {"movflags": "faststart"}])
def test_truncated_video_is_rejected(
    default_model, frames, write_video, tmp_path, kept_fraction, container_options
):
    path = write_video(tmp_path / "cut.mp4", frames, **container_options)
    content = path.read_bytes()
    path.write_bytes(content[: int(kept_fraction * len(content))])
    with pytest.raises(InputError, match=r"cut\.mp4: .*truncated"):
        list(default_model.predict_video(path))


def test_playlist_cannot_open_other_files(default_model, frames, write_video, tmp_path):
    write_video(tmp_path / "private.mkv", frames[:1])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mkv\n")
    with pytest.raises(InputError, match="not a video"):
        next(default_model.predict_video(tmp_path / "list.mp4"))

"""Time each feature through Python, the command line and the viewer. Needs the `dev` extra."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import av
import numpy as np
from PIL import Image
from timing import TABLE_HEADER, print_timing_row

import panodepth
from panodepth.sphere.rays import compute_pixel_rays
from panodepth.sphere.rotation import rotation
from panodepth.sphere.warp import EquirectangularWarp
from panodepth.viewer.page import Page
from panodepth.viewer.server import start_server

EXAMPLE_PATH = Path(__file__).parent.parent / "examples" / "room.jpg"
VIDEO_FRAME_COUNT = 30
# A process's peak memory includes that of its parent at the fork, so this small parent starts it.
PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def time_predict_command(
    name: str, input_path: Path, repeat_count: int, *, item_count: int = 1
) -> None:
    """Time `panodepth predict` in a new process, and report its peak memory."""
    executable = Path(sys.executable).with_name("panodepth")
    command = [executable, "predict", input_path, "-o", input_path.parent, "--overwrite"]
    peak_kilobytes = []

    def run_command() -> None:
        output = subprocess.check_output([sys.executable, "-S", "-c", PEAK_MEMORY_SCRIPT, *command])
        peak_kilobytes.append(int(output))

    print_timing_row(
        f"Command: {name}",
        run_command,
        repeat_count,
        item_count=item_count,
        get_note=lambda: f" ({max(peak_kilobytes) / 1e6:.2f} GB)",
    )


def time_full_panorama(rgb: np.ndarray, directory: Path, *, page: Page, repeat_count: int) -> None:
    size = f"{rgb.shape[1]}x{len(rgb)}"
    model = panodepth.load()
    path = directory / f"{size}.jpg"
    Image.fromarray(rgb).save(path, quality=92)
    print_timing_row(f"Python: {size} array to maps", partial(model.predict, rgb), 3 * repeat_count)
    result = model.predict(path)
    for suffix in ".png", ".ply", ".laz", ".glb", ".plan.png":
        save_result = partial(result.save, directory / f"result{suffix}")
        print_timing_row(f"Python: {size} to {suffix}", save_result, repeat_count)
    time_predict_command(f"{size} JPEG to maps", path, repeat_count)

    def open_in_viewer() -> None:
        page.show_result(model.predict(path), path.name)

    print_timing_row(f"Viewer: {size} image to cloud", open_in_viewer, repeat_count)


def time_other_inputs(image: Image.Image, directory: Path, repeat_count: int) -> None:
    """Time a tilted panorama, a partial panorama and a video."""
    rgb = np.asarray(image.resize((1024, 512)))
    tilted_rays = compute_pixel_rays(512) @ rotation(pitch=0.2, roll=-0.15).T
    tilt_image = EquirectangularWarp(tilted_rays, rgb.shape)
    predict_tilted = partial(panodepth.predict, tilt_image(rgb))
    print_timing_row("Python: 1024x512, tilted", predict_tilted, repeat_count)
    predict_partial = partial(panodepth.predict, rgb[96:-96], fov=360)
    print_timing_row("Python: 1024x320, partial", predict_partial, repeat_count)
    video_path = directory / "rotating.mp4"
    write_rotating_video(video_path, rgb)
    time_predict_command(
        "1024x512 video, for each frame", video_path, repeat_count=1, item_count=VIDEO_FRAME_COUNT
    )


def write_rotating_video(path: Path, rgb: np.ndarray) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", rate=30)
        stream.codec_context.height, stream.codec_context.width = rgb.shape[:2]
        for index in range(VIDEO_FRAME_COUNT):
            frame = av.VideoFrame.from_ndarray(np.roll(rgb, 5 * index, axis=1), format="rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, default=EXAMPLE_PATH)
    parser.add_argument("--widths", nargs="+", type=int, default=[1024, 7296])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    image = Image.open(options.photo).convert("RGB")
    page = Page(start_server(8080), panodepth.predict)
    print(TABLE_HEADER)
    with tempfile.TemporaryDirectory() as directory:
        for width in options.widths:
            rgb = np.asarray(image.resize((width, width // 2)))
            time_full_panorama(rgb, Path(directory), page=page, repeat_count=options.repeats)
        time_other_inputs(image, Path(directory), options.repeats)
    pick_point = partial(page.state.cloud.pick_point, np.ones(3), -np.ones(3), include_ceiling=True)
    print_timing_row("Viewer: a click", pick_point, options.repeats)


if __name__ == "__main__":
    main()

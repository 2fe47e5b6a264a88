"""Measures the core-seconds per sample and the memory of a long render in one process.

It takes the source options of `panodepth render`. Building scenes and writing files are included.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from panodepth.cli.sources import add_source_options, make_asset_sources
from panodepth.worlds import RenderConfig
from panodepth.worlds.generate import DatasetGenerator
from panodepth.worlds.worker import SceneTask, render_task

TABLE_ROW_COUNT = 6


def print_render_measurements(tasks: list[SceneTask]) -> None:
    print("| Samples | Core-seconds per sample | Peak memory, MB |\n|---|---|---|")
    scenes_per_row = max(1, len(tasks) // TABLE_ROW_COUNT)
    sample_count = 0
    for scene_count, task in enumerate(tasks, start=1):
        render_task(task)
        sample_count += len(task.frame_indices)
        if scene_count % scenes_per_row == 0:
            seconds = time.process_time() / sample_count
            peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"| {sample_count} | {seconds:.2f} | {peak_megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1200)
    add_source_options(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        generator = DatasetGenerator(
            directory=Path(directory),
            config=RenderConfig(split="test"),
            sources=make_asset_sources(options),
            count=options.count,
        )
        with generator.prepare_directory() as tasks:
            print_render_measurements(tasks)


if __name__ == "__main__":
    main()

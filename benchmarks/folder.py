"""Compare the throughput of a directory job with that of each stage alone, and track its memory."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, cycle, islice
from math import ceil
from pathlib import Path

import psutil

import panodepth
from panodepth.io.image import read_full_panorama
from panodepth.parallel import PENDING_ITEMS_PER_WORKER, get_cpu_count

EXAMPLE_DIRECTORY = Path(__file__).parent.parent / "examples"
STAGE_ITEM_COUNT = 100
DISTINCT_RESULT_COUNT = 5  # for the writing stage, which repeats them to bound memory
MEMORY_INTERVAL_COUNT = 10


def repeat_to_length[Item](items: Sequence[Item], length: int) -> list[Item]:
    return list(islice(cycle(items), length))


def measure_job(
    input_directory: Path, output_directory: Path, expected_status: str
) -> tuple[float, list[float]]:
    """Return the images per second, and the resident memory in MB after each image."""
    memory_samples = []
    start_time = time.perf_counter()
    for outcome in panodepth.predict_many(input_directory, output_directory):
        assert outcome.status == expected_status, outcome.error
        memory_samples.append(psutil.Process().memory_info().rss / 1e6)
    return len(memory_samples) / (time.perf_counter() - start_time), memory_samples


def measure_throughput[Item](stage: Callable[[Item], object], items: Sequence[Item]) -> float:
    """Return the items per second of `stage`, with one thread for each core."""
    thread_count = get_cpu_count()
    start_time = time.perf_counter()
    with ThreadPoolExecutor(thread_count) as pool:
        for _ in pool.map(stage, items, buffersize=PENDING_ITEMS_PER_WORKER * thread_count):
            pass
    return len(items) / (time.perf_counter() - start_time)


def measure_stages(image_paths: Sequence[Path], output_directory: Path) -> dict[str, float]:
    """Return the images per second of each stage."""

    def write_result(result: panodepth.Result) -> None:
        for suffix in ".depth.exr", ".normals.exr", ".jpg":
            result.save(output_directory / f"stage{suffix}")

    model = panodepth.load(threads=1)
    paths = repeat_to_length(image_paths, STAGE_ITEM_COUNT)
    images = [read_full_panorama(path) for path in paths]
    distinct_results = [model.predict(rgb) for rgb in images[:DISTINCT_RESULT_COUNT]]
    results = repeat_to_length(distinct_results, STAGE_ITEM_COUNT)
    return {
        "reading alone": measure_throughput(read_full_panorama, paths),
        "predicting alone": measure_throughput(model.predict, images),
        "writing alone": measure_throughput(write_result, results),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default_images = sorted(EXAMPLE_DIRECTORY.glob("*.jpg"))
    parser.add_argument("images", nargs="*", type=Path, default=default_images)
    parser.add_argument("--count", type=int, default=1000, help="number of images in the job")
    options = parser.parse_args()

    throughputs = {}
    with tempfile.TemporaryDirectory() as temporary_directory:
        input_directory = Path(temporary_directory, "inputs")
        output_directory = Path(temporary_directory, "output")
        input_directory.mkdir()
        for index, path in enumerate(repeat_to_length(options.images, options.count)):
            shutil.copyfile(path, input_directory / f"{index}{path.suffix}")
        throughputs["whole job"], memory_samples = measure_job(
            input_directory, output_directory, expected_status="done"
        )
        throughputs["rerun"], _ = measure_job(
            input_directory, output_directory, expected_status="skipped"
        )
        throughputs |= measure_stages(options.images, output_directory)

    for name, throughput in throughputs.items():
        print(f"{name}: {throughput:.1f} images per second")
    interval_length = ceil(len(memory_samples) / MEMORY_INTERVAL_COUNT)
    peaks = [max(interval) for interval in batched(memory_samples, interval_length, strict=False)]
    print("Peak MB in each tenth of the job:", *(f"{peak:.0f}" for peak in peaks))


if __name__ == "__main__":
    main()

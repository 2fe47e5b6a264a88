"""Timing relative to the baseline B: ResNet-50 in ONNX Runtime, in fp32 on 1x3x512x1024.

B alternates with the job on the same cores, so that the ratio is less sensitive to load and to the
processor than the time is.
"""

import logging
import statistics
import time
from collections.abc import Callable
from functools import cache, partial

type Job = Callable[[], object]

TABLE_HEADER = "| Job | ms | B | B in ms |\n|---|---|---|---|"
BASELINE_INPUT_SHAPE = (1, 3, 512, 1024)
IDLE_SECONDS = 0.05  # for the previous job's threads to stop spinning


def measure_seconds(job: Job) -> float:
    time.sleep(IDLE_SECONDS)
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


@cache
def _load_baseline_job() -> Job:
    """Export ResNet-50 with random weights, and return a function that runs it once."""
    import onnxruntime  # after `panodepth`, which turns off its telemetry
    import torch
    from transformers import ResNetConfig, ResNetModel

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # its warnings would split the table
    resnet = ResNetModel(ResNetConfig(return_dict=False)).eval()
    image = torch.rand(BASELINE_INPUT_SHAPE)
    program = torch.onnx.export(resnet, (image,), input_names=["image"], verbose=False)
    session_options = onnxruntime.SessionOptions()
    session_options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(
        program.model_proto.SerializeToString(), session_options, ["CPUExecutionProvider"]
    )
    return partial(session.run, None, {"image": image.numpy()})


def print_timing_row(
    name: str,
    job: Job,
    repeat_count: int,
    *,
    item_count: int = 1,
    get_note: Callable[[], str] = str,
) -> None:
    """Time `job` after one warm-up run, and print the medians as a row under `TABLE_HEADER`.

    Args:
        name: The row's label.
        job: The function to time.
        repeat_count: The number of timed runs.
        item_count: The number of items that one run processes. Times are for one item.
        get_note: Called after the runs, for text to append to `name`.
    """
    baseline_job = _load_baseline_job()
    job()
    baseline_job()
    job_times = []
    baseline_times = []
    for _ in range(repeat_count):
        job_times.append(measure_seconds(job) / item_count)
        baseline_times.append(measure_seconds(baseline_job))
    ratio = statistics.median(
        job_time / baseline_time
        for job_time, baseline_time in zip(job_times, baseline_times, strict=True)
    )
    job_ms = 1000 * statistics.median(job_times)
    baseline_ms = 1000 * statistics.median(baseline_times)
    print(f"| {name}{get_note()} | {job_ms:.0f} | {ratio:.2f} | {baseline_ms:.0f} |", flush=True)

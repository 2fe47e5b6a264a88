"""Time a trained network, and compare its depth with that of PyTorch in float32.

With `--device cuda`, the checkpoint runs on the GPU in half precision, as a captured graph.
"""

import argparse
import statistics
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from timing import TABLE_HEADER, measure_seconds, print_timing_row

import panodepth
from panodepth.models.checkpoint import read_model
from panodepth.models.torch_backend import TorchBackend
from panodepth.runtime.backend import InferenceBackend

EXAMPLE_DIRECTORY = Path(__file__).parent.parent / "examples"
CPU_REPEAT_COUNT = 7
CUDA_REPEAT_COUNT = 100


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--model", type=Path, help="its exported file, to time on the CPU")
    example_paths = sorted(EXAMPLE_DIRECTORY.glob("*.jpg"))
    parser.add_argument("--photos", nargs="+", type=Path, default=example_paths)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--compile", action="store_true", help="fuse kernels with torch.compile")
    return parser.parse_args()


def load_timed_model(options: argparse.Namespace) -> panodepth.Model:
    if options.compile:
        backend = TorchBackend(read_model(options.checkpoint), options.device, compiled=True)
        return panodepth.Model(backend)
    return panodepth.load(options.model or options.checkpoint, options.device)


def print_timings(model: panodepth.Model, rgb: np.ndarray, device: str) -> None:
    run_network = partial(model.network.run, rgb)
    if device == "cuda":
        seconds = statistics.median(measure_seconds(run_network) for _ in range(CUDA_REPEAT_COUNT))
        print(f"Network, with the copies to and from the GPU: {1000 * seconds:.2f} ms")
    else:
        print(TABLE_HEADER)
        print_timing_row("Network", run_network, CPU_REPEAT_COUNT)
        print_timing_row("Array to maps", partial(model.predict, rgb), CPU_REPEAT_COUNT)


def compute_relative_error(
    backend: InferenceBackend, reference: InferenceBackend, rgb: np.ndarray
) -> float:
    log_ratio = backend.run(rgb).log_depth - reference.run(rgb).log_depth
    return float(np.abs(np.expm1(log_ratio)).mean())


def main() -> None:
    options = parse_options()
    reference = TorchBackend(read_model(options.checkpoint))
    size = (2 * reference.height, reference.height)
    images = [np.asarray(Image.open(path).convert("RGB").resize(size)) for path in options.photos]
    model = load_timed_model(options)
    print_timings(model, images[0], options.device)
    errors = [compute_relative_error(model.network, reference, rgb) for rgb in images]
    print(f"Depth differs from float32 by {np.mean(errors):.2%}; at most {max(errors):.2%}.")


if __name__ == "__main__":
    main()

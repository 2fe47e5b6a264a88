"""Runs a network with PyTorch, through the same interface as a model file."""

import threading

import numpy as np
import torch
from torch import Tensor, nn

from ..runtime.backend import OUTPUT_NAMES, NetworkOutput, make_network_output
from .gravity import votes_to_up
from .registry import AnyNetwork

WARM_UP_RUN_COUNT = 3  # before a CUDA graph is captured, so that lazy initialization is complete


class InferenceWrapper(nn.Module):
    """Maps an (H, W, 3) uint8 image to the fields of `NetworkOutput` that `model` has a head for.

    The keys are in the order of `OUTPUT_NAMES`.
    """

    def __init__(self, model: AnyNetwork) -> None:
        super().__init__()
        self.model = model

    def forward(self, rgb: Tensor) -> dict[str, Tensor]:
        image = rgb.permute(2, 0, 1)[None].float() / 255
        output = self.model(image)
        tensors = {"log_depth": output.log_depth[0]}
        if output.normals is not None:
            tensors["normals"] = output.normals[0].permute(1, 2, 0)
        if output.sky is not None:
            tensors["sky"] = output.sky[0]
        if output.confidence is not None:
            tensors["confidence"] = output.confidence[0].sigmoid()
        if output.up_votes is not None:
            tensors["up"] = votes_to_up(output.up_votes[0])
        return tensors


class TorchBackend:
    """An `InferenceBackend` that runs in float32 on a CPU, or as a float16 graph with CUDA.

    Args:
        model: The network. It is frozen, set to evaluation mode and moved to `device`, in place.
        device: "cpu" or a CUDA device.
        compiled: Whether to fuse kernels with `torch.compile`, which takes minutes.
    """

    def __init__(self, model: AnyNetwork, device: str = "cpu", *, compiled: bool = False) -> None:
        self.height: int = model.config.height
        self.missing_outputs: set[str] = set(OUTPUT_NAMES) - model.output_names
        wrapper = InferenceWrapper(model).eval().requires_grad_(False).to(device)
        self._model = torch.compile(wrapper) if compiled else wrapper
        # A CUDA graph has fixed input and output buffers, which the lock protects.
        self._input = torch.zeros(self.height, 2 * self.height, 3, dtype=torch.uint8, device=device)
        self._outputs: dict[str, Tensor] = {}
        self._lock = threading.Lock()
        self._graph = self._capture_graph() if self._input.is_cuda else None

    def run(self, rgb: np.ndarray) -> NetworkOutput:
        """Predict from `rgb`, a (height, 2 * height, 3) uint8 panorama."""
        with self._lock:
            self._input.copy_(torch.tensor(rgb))
            if self._graph is None:
                self._outputs = self._run_model()
            else:
                self._graph.replay()
            arrays = {
                name: tensor.float().contiguous().cpu().numpy()
                for name, tensor in self._outputs.items()
            }
        return make_network_output(arrays)

    def _run_model(self) -> dict[str, Tensor]:
        device = self._input.device.type
        with torch.autocast(device, enabled=device == "cuda", cache_enabled=False):
            return self._model(self._input)

    def _capture_graph(self) -> torch.cuda.CUDAGraph:
        warm_up_stream = torch.cuda.Stream()
        warm_up_stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(warm_up_stream):
            for _ in range(WARM_UP_RUN_COUNT):
                self._run_model()
        torch.cuda.current_stream().wait_stream(warm_up_stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self._outputs = self._run_model()
        return graph

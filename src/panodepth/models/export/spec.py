"""What an architecture declares about its export."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

INITIALIZER_PREFIX = "model."  # of a restorable network's weights: `InferenceWrapper.model`


@dataclass(frozen=True)
class ExportSpec:
    """Each network class has one, as its `export_spec`.

    Attributes:
        quantization: "dynamic" always quantizes the linear layers, which measure their input's
            range at run time. "static" quantizes every layer if there are calibration images, and
            none otherwise.
        sensitive_layers: The paths of modules that stay in floating point. With static
            quantization, so does everything that they depend on.
        prepare: Rewrites the network in place before it is traced, without changing its function.
        prepare_static_quantization: Does the same after `prepare`, only for static quantization.
    """

    quantization: Literal["dynamic", "static"]
    sensitive_layers: tuple[str, ...] = ()
    prepare: Callable[[Any], None] | None = None
    prepare_static_quantization: Callable[[Any], None] | None = None

    @property
    def is_restorable(self) -> bool:
        """Whether the model file keeps each weight under its name, for `restore_model`."""
        return self.quantization == "dynamic"


def is_within_layers(path: str, layer_paths: tuple[str, ...]) -> bool:
    """Whether the module at `path` is one of those at `layer_paths`, or a descendant of one."""
    return any(f"{path}.".startswith(f"{layer_path}.") for layer_path in layer_paths)

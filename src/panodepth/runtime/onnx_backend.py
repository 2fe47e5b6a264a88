"""Runs a model file on the CPU, with ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime

from .backend import OUTPUT_NAMES, NetworkOutput, make_network_output
from .model_file import INPUT_NAME, InvalidModelFileError, parse_metadata, verify_model_file

FATAL_LOG_SEVERITY = 4
ALL_CORES = 0  # as a thread count


class OnnxBackend:
    """An `InferenceBackend` for the model file at `path`.

    Args:
        path: The model file.
        threads: The thread count of one prediction. None uses every core.

    Raises:
        InputError: If the file is missing, damaged or of an unsupported format version.
    """

    def __init__(self, path: Path, threads: int | None = None) -> None:
        verify_model_file(path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or ALL_CORES
        options.log_severity_level = FATAL_LOG_SEVERITY
        # Idle threads would otherwise spin during postprocessing.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            properties = self._session.get_modelmeta().custom_metadata_map
        except Exception as error:  # ONNX Runtime's errors have no common base class
            raise InvalidModelFileError(path) from error
        self.metadata = parse_metadata(properties, path)
        self.height: int = self._session.get_inputs()[0].shape[0]
        self._output_names = [output.name for output in self._session.get_outputs()]
        self.missing_outputs = set(OUTPUT_NAMES) - set(self._output_names)

    def run(self, rgb: np.ndarray) -> NetworkOutput:
        """Predict from `rgb`, a (height, 2 * height, 3) uint8 panorama."""
        arrays = self._session.run(self._output_names, {INPUT_NAME: rgb})
        return make_network_output(dict(zip(self._output_names, arrays, strict=True)))

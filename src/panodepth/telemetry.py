"""Disables the telemetry of dependencies. The package imports this module before any of them.

ONNX Runtime otherwise stores a device identifier and uploads events to Microsoft. It reads its
variable once, on import. Child processes inherit the variables.
"""

import os
import sys

OPT_OUT_VARIABLES = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}

os.environ.update(OPT_OUT_VARIABLES)
if "onnxruntime" in sys.modules:
    # ONNX Runtime's uploader has already started. This call disables its session events.
    sys.modules["onnxruntime"].disable_telemetry_events()

"""Conversion between PyTorch networks and model files. Only `export` imports the ONNX exporter."""

"""Model files and the backends that run them, without PyTorch."""

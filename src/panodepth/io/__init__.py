"""One module per file format, and file system utilities."""

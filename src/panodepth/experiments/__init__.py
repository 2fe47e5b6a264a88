"""The papers' comparisons, reproduced at a small scale on rendered datasets."""

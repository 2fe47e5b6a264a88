"""Batch prediction: task listing, result ownership, resumption and parallel execution."""

"""Comparing predicted depth and normals with the ground truth, under named protocols."""

from .evaluate import evaluate_dataset
from .report import EvaluationReport

__all__ = ["EvaluationReport", "evaluate_dataset"]

"""Remedies for a conflict over a result's name."""

from ..errors import Hint

OTHER_OUTPUT_HINT = Hint("use another {}", "output")
OVERWRITE_HINTS = (OTHER_OUTPUT_HINT, Hint("or use {}", "overwrite", True))

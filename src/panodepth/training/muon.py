"""The Muon optimizer, in the precision of the run."""

from typing import Any

import torch
from torch import Tensor

ADAMW_UPDATE_RMS = 0.2  # the typical RMS of an AdamW update, to which Muon's updates are scaled


class Muon(torch.optim.Muon):
    """PyTorch's Muon with `adjust_lr_fn="match_rms_adamw"`, in the precision that autocast selects.

    PyTorch's always multiplies in bf16, which is 40 times slower on a CPU without bf16 support.
    The optimizer state is the same.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        if closure:
            closure()
        for group in self.param_groups:
            for matrix in group["params"]:
                if matrix.grad is not None:
                    self._update_matrix(matrix, matrix.grad, group)

    def _update_matrix(self, matrix: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[matrix]
        if not state:
            state["momentum_buffer"] = torch.zeros_like(matrix)
        mean_gradient = state["momentum_buffer"].lerp_(gradient, 1 - group["momentum"])
        nesterov_gradient = gradient.lerp(mean_gradient, group["momentum"])
        update = _orthogonalize_matrix(nesterov_gradient, group)
        matrix.mul_(1 - group["lr"] * group["weight_decay"])
        matrix.sub_(update, alpha=group["lr"] * ADAMW_UPDATE_RMS * max(matrix.shape) ** 0.5)


def _orthogonalize_matrix(matrix: Tensor, group: dict[str, Any]) -> Tensor:
    """Bring every singular value near 1, by Newton-Schulz iteration with `group`'s settings."""
    row_count, column_count = matrix.shape
    if row_count > column_count:  # the transpose has the smaller Gram matrix
        return _orthogonalize_matrix(matrix.T, group).T
    linear, cubic, quintic = group["ns_coefficients"]
    estimate = matrix / matrix.norm().clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = estimate @ estimate.T
        polynomial = gram.addmm(gram, gram, beta=cubic, alpha=quintic)
        estimate = estimate.addmm(polynomial, estimate, beta=linear)
    return estimate

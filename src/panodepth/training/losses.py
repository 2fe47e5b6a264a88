"""The losses of `models.spherefusion.SphereFusion`. Maps are (B, H, W) unless stated otherwise."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from ..models.outputs import ModelOutput, normalize_channels
from .batch import Batch, TwinPairs
from .batch_augment.yaw import gather_columns

# The keys are the columns of a run's log.
LOSS_WEIGHTS = {
    "metric": 0.6,  # L1 on log depth
    "shape": 1.0,  # the same, without the mean error
    "slopes": 2.5,  # compute_gradient_loss
    "borders": 0.1,  # compute_seam_loss
    "bends": 0.25,  # compute_depth_normal_loss
    "normals": 0.7,
    "sky": 1.0,
    "confidence": 0.05,
    "gravity": 0.5,
}
MIN_DEPTH = 0.05  # meters
MAX_DEPTH = 300.0
MAX_FULL_WEIGHT_DEPTH = 40.0  # meters; farther depth is ambiguous, so its weight falls as 1 / depth
CONFIDENCE_THRESHOLD = math.log(1.1)  # confidence = P(abs(log depth error) < this value)
# A cell is a depth edge if its target normal is farther than this from the target depth's normal.
MAX_NORMAL_CHORD_DISTANCE = 0.3
GRADIENT_STRIDES = (1, 2, 4, 8)  # pixels
TOKEN_VOTE_WEIGHT = 0.2  # of the per-token gravity loss, relative to the loss of the mean vote
CONSISTENCY_CELL_SIZE = 4  # pixels; differences cancel within a cell, so edges can stay sharp


def compute_losses(
    maps: ModelOutput, batch: Batch, half_resolution_rays: Tensor
) -> dict[str, Tensor]:
    """Return each term's mean over the batch. There is a `gravity` term if `maps` has votes.

    `half_rays` are the (1, 3, H / 2, W / 2) rays of the pixels at half the resolution.
    """
    assert maps.normals is not None and maps.sky is not None and maps.confidence is not None
    surface_mask = _compute_surface_mask(batch.depth)
    depth = torch.where(surface_mask, batch.depth, 1).clamp(MIN_DEPTH, MAX_DEPTH)
    log_depth = depth.log()
    weight = surface_mask * (MAX_FULL_WEIGHT_DEPTH / depth).clamp(max=1)
    error = maps.log_depth - log_depth
    mean_error = compute_weighted_mean(error, weight)[:, None, None]
    normal_weight = weight * batch.normals[:, 0].isfinite()
    normals = batch.normals.nan_to_num().contiguous()
    sky = batch.depth.isinf().float()
    sky_loss = F.binary_cross_entropy_with_logits(maps.sky, sky, reduction="none")
    confidence_loss = compute_laplace_nll_loss(maps.confidence, error.detach())
    per_sample = {
        "metric": compute_weighted_mean(error.abs(), weight),
        "shape": compute_weighted_mean((error - mean_error).abs(), weight),
        "slopes": compute_gradient_loss(error, weight),
        "borders": compute_seam_loss(error, weight),
        "bends": compute_depth_normal_loss(
            maps.log_depth,
            log_depth,
            normals,
            weight=normal_weight,
            half_resolution_rays=half_resolution_rays,
        ),
        "normals": compute_weighted_mean(
            compute_chord_distance(maps.normals, normals), normal_weight
        ),
        "sky": compute_weighted_mean(sky_loss, ~batch.depth.isnan()),
        "confidence": compute_weighted_mean(confidence_loss, surface_mask),
    }
    terms = {name: (loss * batch.loss_weight).mean() for name, loss in per_sample.items()}
    if maps.up_votes is not None:
        terms["gravity"] = compute_gravity_loss(maps.up_votes, batch.up).mean()
    return terms


def compute_weighted_mean(values: Tensor, weight: Tensor) -> Tensor:
    """(B, H, W) -> (B,)"""
    return (values * weight).sum((1, 2)) / weight.sum((1, 2)).clamp(min=1)


def compute_chord_distance(first: Tensor, second: Tensor) -> Tensor:
    """(B, 3, ...) unit vectors -> (B, ...) distances, smoothed at zero."""
    x, y, z = (first - second).unbind(1)
    return (x * x + y * y + z * z + 1e-4).sqrt()


def compute_gradient_loss(error: Tensor, weight: Tensor) -> Tensor:
    """(B,) mean change of `error` between neighbors at several strides, across the seam too."""
    losses = []
    for stride in GRADIENT_STRIDES:
        strided_error = error[:, ::stride, ::stride]
        strided_weight = weight[:, ::stride, ::stride]
        horizontal_loss = _compute_column_difference(strided_error, strided_weight, shift=1)
        row_difference = (strided_error[:, 1:] - strided_error[:, :-1]).abs()
        row_weight = strided_weight[:, 1:] * strided_weight[:, :-1]
        losses.append(horizontal_loss + compute_weighted_mean(row_difference, row_weight))
    return torch.stack(losses).mean(0)


def compute_seam_loss(error: Tensor, weight: Tensor) -> Tensor:
    """(B,) change of `error` across the seam and the poles, which the network sees as borders."""
    _, height, width = error.shape
    seam_difference = (error[..., :1] - error[..., -1:]).abs()
    seam_loss = compute_weighted_mean(seam_difference, weight[..., :1] * weight[..., -1:])
    pole_error = error[:, :: height - 1]  # the first and the last row
    pole_weight = weight[:, :: height - 1]
    # The pixel across the pole is half the width away.
    return seam_loss + _compute_column_difference(pole_error, pole_weight, shift=width // 2)


def compute_depth_normal_loss(
    log_depth: Tensor,
    target_log_depth: Tensor,
    target_normals: Tensor,
    *,
    weight: Tensor,
    half_resolution_rays: Tensor,
) -> Tensor:
    """(B,) chord between the normals of `log_depth` and `target_normals`, at half the resolution.

    Cells with an edge do not count: there the target depth disagrees with its normals too.
    """
    pooled_log_depth = F.avg_pool2d(log_depth[:, None], 2)
    pooled_target_log_depth = F.avg_pool2d(target_log_depth[:, None], 2)
    pooled_target_normals = F.avg_pool2d(target_normals, 2)
    pooled_weight = F.avg_pool2d(weight[:, None], 2)[:, 0]

    predicted_normals = _log_depth_to_normals(pooled_log_depth, half_resolution_rays)
    target_depth_normals = _log_depth_to_normals(pooled_target_log_depth, half_resolution_rays)
    target_cell_normals = normalize_channels(_stack_cell_corners(pooled_target_normals).sum(0))
    target_distance = compute_chord_distance(target_depth_normals, target_cell_normals)
    is_smooth = target_distance < MAX_NORMAL_CHORD_DISTANCE

    corner_weight = _stack_cell_corners(pooled_weight).amin(0)
    cos_latitude = torch.hypot(half_resolution_rays[:, 0, 1:], half_resolution_rays[:, 1, 1:])
    cell_weight = torch.where(is_smooth, corner_weight * cos_latitude, 0)
    distance = compute_chord_distance(predicted_normals, target_cell_normals)
    return compute_weighted_mean(distance, cell_weight)


def compute_laplace_nll_loss(confidence_logits: Tensor, error: Tensor) -> Tensor:
    """The negative log-likelihood of `error` under a Laplace distribution, up to a constant.

    Its scale is that for which the sigmoid of `confidence_logits` is the probability of an error
    under `CONFIDENCE_THRESHOLD`. Errors are clamped to 1, which limits the effect of outliers.
    """
    precision = F.softplus(confidence_logits) + 1e-3
    return error.abs().clamp(max=1) / CONFIDENCE_THRESHOLD * precision - precision.log()


def compute_gravity_loss(votes: Tensor, up: Tensor) -> Tensor:
    """(B,) chord from the (B, 3) `up` to the mean of the (B, N, 3) `votes`, and to each vote."""
    votes = votes.float()
    pooled_loss = compute_chord_distance(normalize_channels(votes.mean(1)), up)
    token_loss = compute_chord_distance(
        normalize_channels(votes.transpose(1, 2)), up[..., None]
    ).mean(1)
    return pooled_loss + TOKEN_VOTE_WEIGHT * token_loss


def compute_consistency_loss(log_depth: Tensor, batch: Batch, twins: TwinPairs) -> Tensor:
    """L1 norm of the twins' average-pooled log depth difference, where both have valid depth."""
    twin_rows = slice(-len(twins.source_rows), None)
    surface_mask = _compute_surface_mask(batch.depth)
    source_mask = gather_columns(surface_mask[twins.source_rows], twins.source_columns)
    source_log_depth = gather_columns(log_depth[twins.source_rows], twins.source_columns)
    weight = (source_mask & surface_mask[twin_rows]) * batch.loss_weight[twin_rows, None, None]
    difference = (source_log_depth - log_depth[twin_rows]) * weight
    cell_difference = F.avg_pool2d(difference[:, None], CONSISTENCY_CELL_SIZE)
    return cell_difference.abs().mean() / weight.mean().clamp(min=0.01)


def _compute_surface_mask(depth: Tensor) -> Tensor:
    return (depth > 0) & depth.isfinite()


def _compute_column_difference(error: Tensor, weight: Tensor, shift: int) -> Tensor:
    difference = (error - error.roll(shift, 2)).abs()
    return compute_weighted_mean(difference, weight * weight.roll(shift, 2))


def _stack_cell_corners(maps: Tensor) -> Tensor:
    """(..., H, W) -> (4, ..., H - 1, W): upper left, upper right, lower left and lower right."""
    left_and_right = torch.stack([maps, maps.roll(-1, -1)])
    return torch.cat([left_and_right[..., :-1, :], left_and_right[..., 1:, :]])


def _log_depth_to_normals(log_depth: Tensor, rays: Tensor) -> Tensor:
    """(B, 1, H, W) -> (B, 3, H - 1, W): the cross product of each cell's diagonals."""
    upper_left, upper_right, lower_left, lower_right = _stack_cell_corners(log_depth.exp() * rays)
    x, y, z = normalize_channels(lower_left - upper_right).unbind(1)
    u, v, w = normalize_channels(lower_right - upper_left).unbind(1)
    # Written out, so that torch.compile fuses it with the elementwise operations around it.
    return normalize_channels(torch.stack([y * w - z * v, z * u - x * w, x * v - y * u], dim=1))

"""One image that summarizes a prediction."""

import cv2
import numpy as np

from ..sphere.resample import subsample_image
from .colormap import apply_colormap, colorize_depth, colorize_normals, compute_log_depth_range

PREVIEW_WIDTH = 1024  # pixels
COLOR_BAR_HEIGHT = 28  # pixels
LABEL_POSITIONS = np.linspace(0.06, 0.94, 7)  # as fractions of the color bar's width
LABEL_HALF_WIDTH = 22  # pixels
LABEL_BASELINE = COLOR_BAR_HEIGHT - 9  # pixels from the top of the color bar
# Beyond this offset from its center, as a fraction of its width, the color bar is dark.
DARK_COLOR_OFFSET = 0.35
WHITE = (255, 255, 255)
BLACK = (0, 0, 0)


def render_preview(rgb: np.ndarray, depth: np.ndarray, normals: np.ndarray | None) -> np.ndarray:
    """Stack the image, its depth, a color bar in meters and its normals vertically.

    Args:
        rgb: (H, W, 3) uint8.
        depth: (H, W) meters.
        normals: (H, W, 3) unit vectors, or None to omit their panel.

    Returns:
        A uint8 RGB image that is `PREVIEW_WIDTH` pixels wide.
    """
    height, width = rgb.shape[:2]
    panel_height = int(np.clip(round(PREVIEW_WIDTH * height / width), 1, PREVIEW_WIDTH))
    panel_size = (PREVIEW_WIDTH, panel_height)
    # For speed, a large image is first subsampled to about twice the panel's size.
    stride = max(1, height // panel_height // 2)
    rgb_panel = cv2.resize(subsample_image(rgb, stride), panel_size, interpolation=cv2.INTER_AREA)
    depth = cv2.resize(depth, panel_size, interpolation=cv2.INTER_NEAREST_EXACT)
    log_depth_range = compute_log_depth_range(depth)
    panels = [
        rgb_panel,
        colorize_depth(depth, *log_depth_range),
        _render_color_bar(*log_depth_range),
    ]
    if normals is not None:
        normals = cv2.resize(normals, panel_size, interpolation=cv2.INTER_NEAREST_EXACT)
        panels.append(colorize_normals(normals, depth))
    return np.vstack(panels)


def _render_color_bar(min_log_depth: float, max_log_depth: float) -> np.ndarray:
    gradient = np.tile(np.linspace(0, 1, PREVIEW_WIDTH), (COLOR_BAR_HEIGHT, 1))
    color_bar = apply_colormap(gradient)
    for position in LABEL_POSITIONS:
        depth = np.exp(min_log_depth + position * (max_log_depth - min_log_depth))
        cv2.putText(
            color_bar,
            text=f"{depth:.1f} m",
            org=(int(position * PREVIEW_WIDTH) - LABEL_HALF_WIDTH, LABEL_BASELINE),
            fontFace=cv2.FONT_HERSHEY_SIMPLEX,
            fontScale=0.5,
            color=WHITE if abs(position - 0.5) > DARK_COLOR_OFFSET else BLACK,
            thickness=1,
            lineType=cv2.LINE_AA,
        )
    return color_bar

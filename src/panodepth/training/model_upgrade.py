"""Adding latitude bands and a gravity head to trained weights that have none."""

from dataclasses import replace

from ..models.bands import count_rows, grid_to_tokens
from ..models.spherefusion import SphereFusion, SphereFusionConfig


def upgrade_model(model: SphereFusion, target: SphereFusionConfig) -> SphereFusion:
    """Return `model` with `target`'s gravity head and latitude bands, where it has none.

    The head is untrained. Bands need `target`'s height, so a network of another size gets none.
    """
    config = replace(model.config, gravity=model.config.gravity or target.gravity)
    state = model.state_dict()
    if target.bands and not config.bands and config.height == target.height:
        config = replace(config, bands=target.bands)
        grid = state["encoder.pos_embed"][0].unflatten(0, (count_rows(target.bands), -1))
        state["encoder.pos_embed"] = grid_to_tokens(grid, target.bands)[None]
    upgraded = SphereFusion(config)
    upgraded.load_state_dict(upgraded.state_dict() | state)
    return upgraded

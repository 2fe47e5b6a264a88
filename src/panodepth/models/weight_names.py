"""The migration of state dict keys from format version 1, of checkpoints and of model files."""

import re
from collections.abc import Mapping

# The pattern of a parent module's path -> the old and new names of its attributes. Rows apply in
# order. No new name is also an old name, so the migration is idempotent.
RENAMED_ATTRIBUTES = {
    # SphereFusion
    r"encoder\.": {
        "patches": "patch_embed",
        "summary": "cls_token",
        "positions": "pos_embed",
        "narrow": "reduce",  # in PublishedSphereFusion
    },
    r"encoder\.blocks\.\d+\.": {
        "mix": "proj",
        "widen": "fc1",
        "narrow": "fc2",
        "gain1": "layer_scale1",
        "gain2": "layer_scale2",
    },
    r"decoder\.": {"spread": "reassemble", "narrow": "reduce"},
    r"decoder\.reassemble\.\d+\.": {"latitude": "latitude_embed", "ring": "row_proj"},
    r"decoder\.refine\.\d+\.": {"first": "conv1", "second": "conv2"},
    # PublishedSphereFusion
    r"mesh_encoder\.stages\.\d+\.\d+\.": {"first": "conv1", "second": "conv2"},
    r"fuse\.\d+\.": {"own": "surface_conv", "image": "image_conv", "mix": "proj"},
    # UBotNet
    r"": {"enlarge": "upsample"},
    r"middle\.\d+\.layers\.\d+\.": {"rows": "row_embed", "columns": "column_embed"},
    # The quantized layers of a model file
    r".*\.": {"rounded": "quantized_weight", "step": "weight_scale"},
}


def migrate_weight_names[T](state: Mapping[str, T]) -> dict[str, T]:
    """Return `state` with the current keys, in the same order.

    Keys are relative to the network, as in its `state_dict()`. Keys that `RENAMED_ATTRIBUTES`
    does not cover are unchanged, and so are suffixes such as `.weight` and `.lora_a`.
    """
    return {_migrate_name(name): value for name, value in state.items()}


def _migrate_name(name: str) -> str:
    for parent_pattern, new_names in RENAMED_ATTRIBUTES.items():
        if match := re.fullmatch(rf"({parent_pattern})(\w+)(.*)", name):
            parent, attribute, remainder = match.groups()
            name = parent + new_names.get(attribute, attribute) + remainder
    return name

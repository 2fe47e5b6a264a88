"""The migration of checkpoints of format version 1, which releases up to 0.5.0 wrote."""

from typing import Any

from .weight_names import migrate_weight_names

BUFFER_SUFFIXES = (
    ".layer_scale1",
    ".layer_scale2",
    ".running_mean",
    ".running_var",
    ".num_batches_tracked",
)


def migrate_version_1(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Return `checkpoint` in format version 2.

    A self-training run also gets `teacher_state`, its initial weights, as it stored no labels.
    """
    weights = _extract_weights(checkpoint["state_dict"], "model.")
    header = checkpoint["panodepth"]
    parameter_names = _list_optimized_parameters(list(weights), header["recipe"])
    optimizer_state: dict[str, Any] = {}
    for optimizer, names in zip(checkpoint["optimizer_states"], parameter_names, strict=True):
        optimizer_state |= {names[index]: state for index, state in optimizer["state"].items()}
    return checkpoint | {
        "panodepth": {
            "format_version": 2,
            "recipe": _migrate_recipe(header["recipe"]),
            "steps": header["steps"],
            "seconds": header["seconds"],
            "has_backbone_file": False,
        },
        "state_dict": {f"model.{name}": value for name, value in weights.items()},
        "optimizer_states": [],
        "optimizer_state": optimizer_state,
        "teacher_state": _extract_weights(checkpoint["state_dict"], "teacher.module."),
    }


def _migrate_recipe(recipe: dict[str, Any]) -> dict[str, Any]:
    """Drop the settings whose meaning changed. A resumed run takes them from its command."""
    recipe = dict(recipe)
    recipe.pop("steadiness", None)  # it weighted another loss
    if recipe.get("unlabelled"):  # it counted per device, and did not scale with the batch size
        del recipe["unlabelled"]
    if "architecture" not in recipe["model"]:
        recipe["model"] = {"bands": None, "gravity": False, "lora_rank": 0} | recipe["model"]
    return recipe


def _list_optimized_parameters(weight_names: list[str], recipe: dict[str, Any]) -> list[list[str]]:
    """Return each optimizer's parameter names, in the order in which version 1 indexed them."""
    names = [name for name in weight_names if not name.endswith(BUFFER_SUFFIXES)]
    if "architecture" in recipe["model"]:  # a paper's network: one Adam, with the encoder last
        return [sorted(names, key=lambda name: name.startswith("encoder."))]
    decoder_names = [name for name in names if name.startswith("decoder.")]
    muon_names = [
        name
        for name in decoder_names
        if name.endswith(".weight") and not name.startswith("decoder.head.")
    ]
    adamw_names = [name for name in decoder_names if name not in muon_names]
    block_count = max(recipe["model"]["taps"])
    descending_block_indices = range(block_count)[::-1]
    for block_index in descending_block_indices[: recipe["tuned_blocks"]]:
        adamw_names += [name for name in names if name.startswith(f"encoder.blocks.{block_index}.")]
    return [adamw_names, muon_names]


def _extract_weights(state: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Return the entries under `prefix`, by their current names within the network."""
    names = [name for name in state if name.startswith(prefix)]
    return migrate_weight_names({name.removeprefix(prefix): state[name] for name in names})

"""Finding the saved predictions that belong to a dataset's samples."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import InputError
from ..io.filesystem import walk_files

# A file's name is the sample's name, an infix and a suffix. Earlier entries take precedence.
DEPTH_INFIXES = (".depth", "_depth", "")
NORMALS_INFIXES = (".normals", "_normals")
CONFIDENCE_INFIXES = (".confidence",)
MAP_SUFFIXES = (".exr", ".npy", ".npz", ".dpt", ".tif", ".tiff", ".png")  # most precise first


class PredictionFiles(NamedTuple):
    depth_path: Path
    normals_path: Path | None
    confidence_path: Path | None


def find_prediction_files(
    directory: Path, sample_names: Sequence[str]
) -> dict[str, PredictionFiles]:
    """Return the files of each sample, by its name.

    A file is in the same subdirectory as the sample's image or, if no other sample has the same
    stem, directly in `directory`. Case is ignored unless it alone distinguishes two stems.

    Raises:
        InputError: If `directory` does not exist, or a sample has no depth file.
    """
    if not directory.is_dir():
        raise InputError(f"{directory}: no such directory")
    paths = {path.relative_to(directory).as_posix(): path for path in walk_files(directory)}
    paths_by_lowercase = {relative_path.lower(): path for relative_path, path in paths.items()}
    stem_counts = Counter(PurePosixPath(name).name for name in sample_names)
    case_variant_counts = Counter(stem.lower() for stem in stem_counts)

    def find_file(sample_name: str, infixes: Sequence[str]) -> Path | None:
        stem = PurePosixPath(sample_name).name
        prefixes = [sample_name, stem] if stem_counts[stem] == 1 else [sample_name]
        match_case = case_variant_counts[stem.lower()] > 1
        for prefix, infix, suffix in product(prefixes, infixes, MAP_SUFFIXES):
            candidate = prefix + infix + suffix
            path = paths.get(candidate) if match_case else paths_by_lowercase.get(candidate.lower())
            if path:
                return path
        return None

    files_by_sample = {}
    missing_names = []
    for name in sample_names:
        depth_path = find_file(name, DEPTH_INFIXES)
        if depth_path is None:
            missing_names.append(name)
            continue
        files_by_sample[name] = PredictionFiles(
            depth_path=depth_path,
            normals_path=find_file(name, NORMALS_INFIXES),
            confidence_path=find_file(name, CONFIDENCE_INFIXES),
        )
    if missing_names:
        raise InputError(
            f"{directory}: lacks {len(missing_names)} of {len(sample_names)} predictions, "
            f"such as {missing_names[0]}.depth.exr, .npy or .png"
        )
    return files_by_sample

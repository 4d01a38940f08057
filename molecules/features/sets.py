"""The feature sets. To add one, register it here and its model in `trainer/training.py`."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from molecules.chem.structures import Structures

# The columns, a row for each molecule, and why any row cannot be used.
Computed = tuple[dict[str, pa.Array], dict[int, str]]


@dataclass(frozen=True)
class FeatureSet:
    """What a model sees beside the four counts, which every set has."""

    version: int  # Goes up whenever a molecule's features would change.
    # Each column is a float32 or int64, a fixed-size list of them, or a large list of them.
    schema: pa.Schema
    compute: Callable[[Structures], Computed]
    reads_parents: bool = False  # Whether a salt is read as its parent, unless --keep-salts.


FEATURE_SETS = {
    "counts": FeatureSet(1, pa.schema([]), lambda structures: ({}, {})),
}

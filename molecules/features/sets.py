"""The feature sets. To add one, register it here and its model in `trainer/training.py`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from molecules.chem.structures import Structures
from molecules.features.structural.atom_types import types_of
from molecules.features.structural.descriptors import DESCRIPTOR_COUNT, descriptors_of
from molecules.features.structural.geometry import geometry_terms
from molecules.features.structural.graph import graph_terms
from molecules.features.structural.screening import only_conformers, without_crowded_atoms
from molecules.features.structural.terms import Family, Terms, as_columns
from molecules.features.topology.skeleton import skeleton_of, with_drawn_hydrogens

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


TERMS, AMOUNTS, DESCRIPTORS = "Terms", "Amounts", "Descriptors"
_TERMS_SCHEMA = pa.schema(
    [
        (TERMS, pa.large_list(pa.int64())),
        (AMOUNTS, pa.large_list(pa.float32())),
        (DESCRIPTORS, pa.list_(pa.float32(), DESCRIPTOR_COUNT)),
    ]
)


def _graph(structures: Structures) -> Computed:
    structures, reasons = without_crowded_atoms(structures)
    skeleton = skeleton_of(structures)
    types = types_of(skeleton)
    return _columns(graph_terms(skeleton, types), descriptors_of(skeleton, types)), reasons


def _geometry(structures: Structures) -> Computed:
    structures, reasons = only_conformers(structures)
    skeleton = skeleton_of(structures)
    types = types_of(skeleton)
    in_space = geometry_terms(with_drawn_hydrogens(structures, skeleton), structures.coordinates)
    terms = graph_terms(skeleton, types) | in_space
    return _columns(terms, descriptors_of(skeleton, types)), reasons


def _columns(terms: dict[Family, Terms], descriptors: np.ndarray) -> dict[str, pa.Array]:
    rows = pa.FixedSizeListArray.from_arrays(descriptors.ravel(), DESCRIPTOR_COUNT)
    return dict(zip(_TERMS_SCHEMA.names, [*as_columns(terms), rows], strict=True))


FEATURE_SETS = {
    "counts": FeatureSet(1, pa.schema([]), lambda structures: ({}, {})),
    "graph": FeatureSet(1, _TERMS_SCHEMA, _graph, reads_parents=True),
    "geometry": FeatureSet(1, _TERMS_SCHEMA, _geometry),
}

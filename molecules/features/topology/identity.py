"""Keys that keep related molecules on one side of a split."""

import numpy as np

from molecules.chem.jit import kernel
from molecules.chem.structures import Structures
from molecules.features.topology.hashing import atom_labels, mix, refine
from molecules.features.topology.parent import parents
from molecules.features.topology.skeleton import Skeleton, skeleton_of


def structure_keys(structures: Structures) -> np.ndarray:
    """An int64 per molecule, shared by its drawings, stereoisomers, salts and ionised forms."""
    return _structure_keys(skeleton_of(parents(structures)))


def scaffold_keys(structures: Structures) -> np.ndarray:
    """An int64 per molecule, shared by those with the same rings and links between rings.

    A molecule without rings is its own scaffold: together they would be too large a group.
    """
    skeleton = skeleton_of(parents(structures))
    scaffold = _rings_and_links(skeleton.starts, skeleton.neighbours)
    keys = _keys(skeleton, np.zeros(len(scaffold), np.int64), scaffold)
    has_rings = np.diff(np.searchsorted(np.flatnonzero(scaffold), skeleton.offsets)) > 0
    return np.where(has_rings, keys, _structure_keys(skeleton))


def _structure_keys(skeleton: Skeleton) -> np.ndarray:
    hydrogens_when_neutral = skeleton.hydrogens.astype(np.int64) - skeleton.charges
    return _keys(skeleton, hydrogens_when_neutral, np.ones(len(skeleton.elements), np.bool_))


def _keys(skeleton: Skeleton, detail: np.ndarray, members: np.ndarray) -> np.ndarray:
    labels = atom_labels(skeleton.elements, skeleton.pi_bonds, detail)
    return _hash_molecules(skeleton.offsets, refine(skeleton, labels, members))


@kernel
def _hash_molecules(offsets: np.ndarray, colours: np.ndarray) -> np.ndarray:
    keys = np.empty(len(offsets) - 1, np.int64)
    for molecule in range(len(keys)):
        keys[molecule] = mix(colours[offsets[molecule] : offsets[molecule + 1]].sum(), 0)
    return keys


@kernel
def _rings_and_links(starts: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The atoms left when every side chain has been eaten away from its tip."""
    degrees = starts[1:].astype(np.int64) - starts[:-1]
    left = np.ones(len(degrees), np.bool_)
    for tip in range(len(degrees)):
        atom = tip
        while left[atom] and degrees[atom] <= 1:
            left[atom] = False
            for edge in range(starts[atom], starts[atom + 1]):
                if left[neighbours[edge]]:
                    atom = neighbours[edge]
                    degrees[atom] -= 1
                    break
    return left

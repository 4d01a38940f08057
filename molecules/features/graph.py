"""The `graph` feature set: what the bonds alone say about a molecule."""

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.atom_types import Types
from molecules.features.hashing import mix, mix_each
from molecules.features.paths import (
    angle_keys,
    arms_of,
    bond_keys,
    environment_keys,
    paths_of,
    torsion_keys,
)
from molecules.features.skeleton import CARBON, Skeleton
from molecules.features.terms import Family, Terms, count

_FARTHEST_PAIR = 12  # bonds


def graph_terms(skeleton: Skeleton, types: Types) -> dict[Family, Terms]:
    return _atom_terms(skeleton, types) | _path_terms(skeleton, types)


def _atom_terms(skeleton: Skeleton, types: Types) -> dict[Family, Terms]:
    offsets, starts, neighbours = skeleton.offsets, skeleton.starts, skeleton.neighbours
    near = environment_keys(starts, types.medium, arms_of(neighbours, types.coarse, types.bonds))
    wide = environment_keys(starts, types.fine, arms_of(neighbours, near, types.ring_bonds))
    size_classes = (2 * np.log2(np.diff(offsets) + 4)).astype(np.int64)
    elements = skeleton.elements.astype(np.int64)
    return {
        Family.SIZE: count(np.arange(len(offsets)), mix_each(size_classes, size_classes)),
        Family.ELEMENT: count(offsets, mix_each(elements, elements)),
        Family.ATOM: count(offsets, types.medium),
        Family.RING_ATOM: count(offsets, types.fine),
        Family.ENVIRONMENT: count(offsets, near).damped(),
        Family.WIDE_ENVIRONMENT: count(offsets, wide).damped(),
        Family.PAIR: count(*_heteroatom_pairs(skeleton, types.coarse)).damped(),
    }


def _path_terms(skeleton: Skeleton, types: Types) -> dict[Family, Terms]:
    paths, neighbours = paths_of(skeleton), skeleton.neighbours
    coarse_arms = arms_of(neighbours, types.coarse, types.bonds)
    arms = arms_of(neighbours, types.medium, types.ring_bonds)
    bonds, angles, torsions = (np.searchsorted(rows[:, 0], skeleton.offsets) for rows in paths)
    return {
        Family.BOND: count(bonds, bond_keys(paths.bonds, neighbours, types.fine, types.ring_bonds)),
        Family.ANGLE: count(angles, angle_keys(paths.angles, types.fine, arms)),
        Family.TORSION: count(
            torsions,
            torsion_keys(paths.torsions, neighbours, types.coarse, types.bonds, coarse_arms),
        ),
        Family.FINE_TORSION: count(
            torsions, torsion_keys(paths.torsions, neighbours, types.medium, types.ring_bonds, arms)
        ),
    }


@kernel
def _heteroatom_pairs(skeleton: Skeleton, atom_types: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keys of two heteroatoms and the number of bonds between them, and each molecule's share."""
    starts, neighbours, elements = skeleton.starts, skeleton.neighbours, skeleton.elements
    ends = mix_each(atom_types, np.minimum(skeleton.hydrogens, 1).astype(np.int64))
    queue, steps = np.empty(len(ends) + 1, np.uint32), np.empty(len(ends) + 1, np.uint8)
    seen_from = np.full(len(ends), -1, np.int32)
    offsets, keys = np.zeros_like(skeleton.offsets), [0][:0]
    for molecule in range(len(offsets) - 1):
        for source in range(skeleton.offsets[molecule], skeleton.offsets[molecule + 1]):
            if elements[source] == CARBON:
                continue
            queue[0], steps[0], seen_from[source], head, tail = source, 0, source, 0, 1
            while head < tail and steps[head] <= _FARTHEST_PAIR:
                atom = queue[head]
                if (atom > source) & (elements[atom] != CARBON):
                    keys.append(mix(ends[source] + ends[atom], steps[head]))
                for edge in range(starts[atom], starts[atom + 1]):
                    queue[tail], steps[tail] = neighbours[edge], steps[head] + 1
                    tail += seen_from[neighbours[edge]] != source
                    seen_from[neighbours[edge]] = source
                head += 1
        offsets[molecule + 1] = len(keys)
    return offsets, np.array(keys)

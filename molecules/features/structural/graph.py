"""The `graph` feature set: what the bonds alone say about a molecule."""

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.structural.atom_types import Types
from molecules.features.structural.paths import (
    angle_keys,
    arms_of,
    bond_keys,
    paths_of,
    rows_by_molecule,
    torsion_keys,
)
from molecules.features.structural.terms import Family, Terms, count, total
from molecules.features.topology.hashing import hashed, mix
from molecules.features.topology.skeleton import CARBON, Skeleton

_FARTHEST_PAIR = 12  # bonds


def graph_terms(skeleton: Skeleton, types: Types) -> dict[Family, Terms]:
    return (
        _atom_terms(skeleton, types)
        | _environment_terms(skeleton, types)
        | _shape_terms(skeleton)
        | _path_terms(skeleton, types)
    )


def _atom_terms(skeleton: Skeleton, types: Types) -> dict[Family, Terms]:
    offsets, ends = skeleton.offsets, hashed(types.coarse + (skeleton.hydrogens > 0))
    size_classes = 2 * np.log2(np.diff(offsets) + 4)
    return {
        Family.SIZE: count(np.arange(len(offsets)), hashed(size_classes.astype(int))),
        Family.ELEMENT: count(offsets, hashed(skeleton.elements)),
        Family.HYDROGENS: total(offsets, np.zeros_like(ends), skeleton.hydrogens.astype(float)),
        Family.ATOM: count(offsets, types.medium),
        Family.FINE_ATOM: count(offsets, types.fine),
        Family.PAIR: count(*_heteroatom_pairs(skeleton, ends)).damped(),
    }


def _environment_terms(skeleton: Skeleton, types: Types) -> dict[Family, Terms]:
    """Each atom with all that lies within one, two and three bonds of it."""
    near = _surrounded(skeleton, types.medium, types.coarse, types.bonds)
    wide = _surrounded(skeleton, types.fine, near, types.ring_bonds)
    keys = {
        Family.NEAR: near,
        Family.FINE_NEAR: _surrounded(skeleton, types.fine, types.fine, types.ring_bonds),
        Family.WIDE: wide,
        Family.FAR: _surrounded(skeleton, wide, wide, types.ring_bonds),
    }
    return {family: count(skeleton.offsets, own).damped() for family, own in keys.items()}


def _shape_terms(skeleton: Skeleton) -> dict[Family, Terms]:
    """Environments without their elements: crowding and ring strain are much alike for all."""
    shapes = hashed(2 * np.diff(skeleton.starts) + (skeleton.pi_bonds > 0))
    near = _surrounded(skeleton, shapes, shapes, skeleton.rings)
    wide = _surrounded(skeleton, near, near, skeleton.rings)
    return {
        Family.SHAPE: count(skeleton.offsets, near),
        Family.WIDE_SHAPE: count(skeleton.offsets, wide),
    }


def _path_terms(skeleton: Skeleton, types: Types) -> dict[Family, Terms]:
    paths, neighbours = paths_of(skeleton), skeleton.neighbours
    bonds, angles, torsions = (rows_by_molecule(skeleton, rows[:, 0]) for rows in paths)
    coarse_arms = arms_of(neighbours, types.coarse, types.bonds)
    arms = arms_of(neighbours, types.coarse + skeleton.hydrogens, types.ring_bonds)
    coarse_torsions = torsion_keys(paths.torsions, neighbours, types.role, types.bonds, coarse_arms)
    fine_torsions = torsion_keys(paths.torsions, neighbours, types.medium, types.ring_bonds, arms)
    return {
        Family.BOND: count(bonds, bond_keys(paths.bonds, neighbours, types.fine, types.ring_bonds)),
        Family.ANGLE: count(angles, angle_keys(paths.angles, types.fine, arms)),
        Family.TORSION: count(torsions, coarse_torsions),
        Family.FINE_TORSION: count(torsions, fine_torsions),
    }


@kernel
def _surrounded(
    skeleton: Skeleton, centres: np.ndarray, others: np.ndarray, bond_types: np.ndarray
) -> np.ndarray:
    keys = np.zeros_like(centres)
    for edge, atom in enumerate(skeleton.origins):
        keys[atom] += others[skeleton.neighbours[edge]] * (2 * bond_types[edge] + 1)
    for atom, centre in enumerate(centres):
        keys[atom] = mix(centre, keys[atom])
    return keys


@kernel
def _heteroatom_pairs(skeleton: Skeleton, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keys of two heteroatoms and the number of bonds between them, and each molecule's share."""
    starts, neighbours, elements = skeleton.starts, skeleton.neighbours, skeleton.elements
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

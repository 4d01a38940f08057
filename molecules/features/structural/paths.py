"""Bonds, angles and torsions, each once, and keys that read the same from either end."""

from typing import NamedTuple

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.topology.hashing import mix
from molecules.features.topology.skeleton import Skeleton


class Paths(NamedTuple):
    """Each row is an atom and some edges. Rows are in the order of that atom."""

    bonds: np.ndarray  # an atom and an edge from it
    angles: np.ndarray  # the centre and two edges from it
    torsions: np.ndarray  # a bond, then a further edge from its near end and one from its far end


def paths_of(skeleton: Skeleton) -> Paths:
    bonds = _bonds(skeleton.starts, skeleton.neighbours)
    return Paths(
        bonds, _angles(skeleton.starts), _torsions(skeleton.starts, skeleton.neighbours, bonds)
    )


def rows_by_molecule(skeleton: Skeleton, atoms: np.ndarray) -> np.ndarray:
    """Where each molecule's rows begin, given an atom from each row."""
    return np.searchsorted(atoms, skeleton.offsets.astype(atoms.dtype))


@kernel
def _bonds(starts: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    bonds, size = np.empty((len(neighbours) // 2 + 1, 2), np.uint32), 0
    for atom in range(len(starts) - 1):
        for edge in range(starts[atom], starts[atom + 1]):
            bonds[size, 0], bonds[size, 1] = atom, edge
            size += atom < neighbours[edge]
    return bonds[:size]


@kernel
def _angles(starts: np.ndarray) -> np.ndarray:
    degrees = starts[1:].astype(np.int64) - starts[:-1]
    angles, size = np.empty(((degrees * (degrees - 1)).sum() // 2, 3), np.uint32), 0
    for atom in range(len(degrees)):
        for one in range(starts[atom], starts[atom + 1]):
            for other in range(one + 1, starts[atom + 1]):
                angles[size, 0], angles[size, 1], angles[size, 2] = atom, one, other
                size += 1
    return angles


@kernel
def _torsions(starts: np.ndarray, neighbours: np.ndarray, bonds: np.ndarray) -> np.ndarray:
    further = starts[1:].astype(np.int64) - starts[:-1] - 1
    room = (further[bonds[:, 0]] * further[neighbours[bonds[:, 1]]]).sum()
    torsions, size = np.empty((room, 4), np.uint32), 0
    for bond in range(len(bonds)):
        atom, edge = bonds[bond, 0], bonds[bond, 1]
        other = neighbours[edge]
        for near in range(starts[atom], starts[atom + 1]):
            for far in range(starts[other], starts[other + 1]):
                if near != edge and neighbours[far] not in (atom, neighbours[near]):
                    torsions[size, 0], torsions[size, 1] = atom, edge
                    torsions[size, 2], torsions[size, 3] = near, far
                    size += 1
    return torsions[:size]


@kernel
def arms_of(neighbours: np.ndarray, atom_types: np.ndarray, bond_types: np.ndarray) -> np.ndarray:
    """For each edge, its type and that of the atom it leads to."""
    arms = np.empty(len(neighbours), np.int64)
    for edge in range(len(arms)):
        arms[edge] = mix(atom_types[neighbours[edge]], bond_types[edge])
    return arms


@kernel
def bond_keys(
    bonds: np.ndarray, neighbours: np.ndarray, atom_types: np.ndarray, bond_types: np.ndarray
) -> np.ndarray:
    keys = np.empty(len(bonds), np.int64)
    for row in range(len(keys)):
        atom, edge = bonds[row, 0], bonds[row, 1]
        keys[row] = mix(atom_types[atom] + atom_types[neighbours[edge]], bond_types[edge])
    return keys


@kernel
def angle_keys(angles: np.ndarray, centres: np.ndarray, arms: np.ndarray) -> np.ndarray:
    keys = np.empty(len(angles), np.int64)
    for row in range(len(keys)):
        keys[row] = mix(centres[angles[row, 0]], arms[angles[row, 1]] + arms[angles[row, 2]])
    return keys


@kernel
def torsion_keys(
    torsions: np.ndarray,
    neighbours: np.ndarray,
    centres: np.ndarray,
    bond_types: np.ndarray,
    arms: np.ndarray,
) -> np.ndarray:
    keys = np.empty(len(torsions), np.int64)
    for row in range(len(keys)):
        atom, edge = torsions[row, 0], torsions[row, 1]
        near = mix(centres[atom], arms[torsions[row, 2]])
        far = mix(centres[neighbours[edge]], arms[torsions[row, 3]])
        keys[row] = mix(near + far, bond_types[edge])
    return keys

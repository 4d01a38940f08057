"""Molecules that a feature set cannot describe, and why. Each keeps its row, with no atoms."""

import numpy as np

from molecules.chem.jit import kernel
from molecules.chem.structures import Structures

MOST_BONDS = 20  # On one atom. Angles and torsions multiply with them.

Screened = tuple[Structures, dict[int, str]]


def without_crowded_atoms(structures: Structures) -> Screened:
    most = _most_bonds(structures.atom_offsets, structures.bond_offsets, structures.bonds)
    return _without(structures, {f"an atom has more than {MOST_BONDS} bonds": most > MOST_BONDS})


def _without(structures: Structures, faults: dict[str, np.ndarray]) -> Screened:
    """A molecule with several faults is given the first."""
    reasons = {
        row: reason
        for reason in reversed(faults)
        for row in np.flatnonzero(faults[reason]).tolist()
    }
    if not reasons:
        return structures, {}
    rows = np.arange(structures.size)
    rows[list(reasons)] = structures.size
    return Structures.concatenate([structures, Structures.allocate(1, 0, 0)]).take(rows), reasons


@kernel
def _most_bonds(
    atom_offsets: np.ndarray, bond_offsets: np.ndarray, bonds: np.ndarray
) -> np.ndarray:
    most = np.zeros(len(atom_offsets) - 1, np.int64)
    degrees = np.zeros(atom_offsets[-1], np.uint16)
    for molecule in range(len(most)):
        for bond in range(bond_offsets[molecule], bond_offsets[molecule + 1]):
            for end in range(2):
                atom = atom_offsets[molecule] + bonds[bond, end]
                degrees[atom] += 1
                most[molecule] = max(most[molecule], degrees[atom])
    return most

"""Molecules that a feature set cannot describe, and why. Each keeps its row, with no atoms."""

import numpy as np

from molecules.chem.structures import Structures
from molecules.features.topology.skeleton import batch_bonds

MOST_BONDS = 20  # On one atom. Angles and torsions multiply with them.
_SHORTEST_BOND, _LONGEST_BOND = 0.1, 20  # Å. Merely odd lengths are out of domain instead.

Screened = tuple[Structures, dict[int, str]]


def without_crowded_atoms(structures: Structures) -> Screened:
    return _without(structures, _crowding(structures, _bond_ends(structures)))


def only_conformers(structures: Structures) -> Screened:
    ends, offsets = _bond_ends(structures), structures.atom_offsets
    lacks_hydrogens = _any_atom(offsets, np.flatnonzero(structures.hydrogens))
    is_folded, is_stretched = _implausible_bonds(structures.coordinates, ends)
    faults = {
        "geometry needs 3D coordinates, and this record has none": ~structures.is_3d,
        "geometry needs every hydrogen drawn, and this record lacks some": lacks_hydrogens,
        "geometry needs 3D coordinates, and here bonded atoms coincide": _any_atom(
            offsets, ends[is_folded, 0]
        ),
        f"geometry needs Å, and here a bond is over {_LONGEST_BOND} long": _any_atom(
            offsets, ends[is_stretched, 0]
        ),
    }
    return _without(structures, faults | _crowding(structures, ends))


def _crowding(structures: Structures, ends: np.ndarray) -> dict[str, np.ndarray]:
    crowded = np.flatnonzero(np.bincount(ends.ravel()) > MOST_BONDS)
    return {f"an atom has over {MOST_BONDS} bonds": _any_atom(structures.atom_offsets, crowded)}


def _bond_ends(structures: Structures) -> np.ndarray:
    return batch_bonds(structures.atom_offsets, structures.bond_offsets, structures.bonds)[:, :2]


def _implausible_bonds(coordinates: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    steps = coordinates.take(ends[:, 0], axis=0) - coordinates.take(ends[:, 1], axis=0)
    squares = np.einsum("ba,ba->b", steps, steps)
    return squares < _SHORTEST_BOND**2, ~(squares <= _LONGEST_BOND**2)


def _any_atom(offsets: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """Whether each molecule holds one of these atoms."""
    owners = np.searchsorted(offsets, atoms, side="right") - 1
    return np.bincount(owners, minlength=len(offsets) - 1) > 0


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

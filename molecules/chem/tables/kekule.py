"""Gives aromatic atoms their double bonds."""

import numpy as np

from molecules.chem.elements import OXYGEN, missing_hydrogens, valences_and_degrees
from molecules.chem.jit import kernel


@kernel
def kekulize(
    elements: np.ndarray,
    charges: np.ndarray,
    hydrogens: np.ndarray,
    is_aromatic: np.ndarray,
    bonds: np.ndarray,
    may_be_double: np.ndarray,
) -> bool:
    """Raise bonds from single to double until each aromatic atom with room for one has one.

    `hydrogens` are those stated, or negative. Returns False if in doubt or if no way was found.
    """
    atoms = len(hydrogens)
    used = valences_and_degrees(bonds, atoms)[0]
    ring_bonds = _count_options(bonds, may_be_double, is_aromatic[:atoms] == 1)
    is_waiting = np.zeros(atoms, np.bool_)
    for atom in np.flatnonzero(is_aromatic[:atoms]):
        room = missing_hydrogens(
            elements[atom], charges[atom], used[atom] + max(hydrogens[atom], 0)
        )
        would_expand_octet = room > 0 and elements[atom] > OXYGEN and charges[atom] == 0
        if room < 0 or ring_bonds[atom] == 0 or would_expand_octet:
            return False
        is_waiting[atom] = room > 0
    return _pair_up(bonds, may_be_double, is_waiting)


@kernel
def _pair_up(bonds: np.ndarray, may_be_double: np.ndarray, is_waiting: np.ndarray) -> bool:
    """Make the forced choices first, and a free one only when none is left. Never backtracks."""
    while is_waiting.any():
        options = _count_options(bonds, may_be_double, is_waiting)
        free_choice, was_forced = -1, False
        for bond in range(len(bonds)):
            first, second = bonds[bond, 0], bonds[bond, 1]
            if may_be_double[bond] and is_waiting[first] and is_waiting[second]:
                free_choice = bond
                if options[first] == 1 or options[second] == 1:
                    _make_double(bonds, bond, is_waiting)
                    was_forced = True
        if free_choice < 0:
            return False
        if not was_forced:
            _make_double(bonds, free_choice, is_waiting)
    return True


@kernel
def _count_options(bonds: np.ndarray, may_be_double: np.ndarray, among: np.ndarray) -> np.ndarray:
    options = np.zeros(len(among), np.int64)
    for bond in range(len(bonds)):
        if may_be_double[bond] and among[bonds[bond, 0]] and among[bonds[bond, 1]]:
            options[bonds[bond, 0]] += 1
            options[bonds[bond, 1]] += 1
    return options


@kernel
def _make_double(bonds: np.ndarray, bond: int, is_waiting: np.ndarray) -> None:
    bonds[bond, 2] = 2
    is_waiting[bonds[bond, 0]] = is_waiting[bonds[bond, 1]] = False

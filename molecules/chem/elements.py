"""The elements that the kernels read, and how many hydrogens each takes.

The tables hold only what is beyond dispute. Any other element, charge or valence is left to RDKit.
"""

import numpy as np

from molecules.chem.jit import kernel
from molecules.chem.structures import Structures
from molecules.chem.text import byte_at

HYDROGEN, CARBON, NITROGEN, OXYGEN, PHOSPHORUS = 1, 6, 7, 8, 15
UNSTATED = -1

# Symbol: (atomic number, {charge: valences}).
_ELEMENTS: dict[str, tuple[int, dict[int, tuple[int, ...]]]] = {
    "H": (1, {0: (1,)}),
    "Li": (3, {1: (0,)}),
    "B": (5, {0: (3,), -1: (4,)}),
    "C": (6, {0: (4,), 1: (3,), -1: (3,)}),
    "N": (7, {0: (3,), 1: (4,), -1: (2,)}),
    "O": (8, {0: (2,), 1: (3,), -1: (1,)}),
    "F": (9, {0: (1,), -1: (0,)}),
    "Na": (11, {1: (0,)}),
    "Mg": (12, {2: (0,)}),
    "Si": (14, {0: (4,)}),
    "P": (15, {0: (3, 5), 1: (4,)}),
    "S": (16, {0: (2, 4, 6), 1: (3,), -1: (1,)}),
    "Cl": (17, {0: (1,), -1: (0,)}),
    "K": (19, {1: (0,)}),
    "Ca": (20, {2: (0,)}),
    "Zn": (30, {2: (0,)}),
    "Se": (34, {0: (2, 4, 6)}),
    "Br": (35, {0: (1,), -1: (0,)}),
    "I": (53, {0: (1,), -1: (0,)}),
}
_LOWEST_CHARGE, _HIGHEST_CHARGE, _HIGHEST_VALENCE = -1, 2, 6


def _tabulate() -> tuple[np.ndarray, np.ndarray]:
    numbers = np.zeros((256, 256), np.uint8)
    charges = _HIGHEST_CHARGE - _LOWEST_CHARGE + 1
    hydrogens = np.full((256, charges, _HIGHEST_VALENCE + 1), -1, np.int8)
    for symbol, (number, valences_by_charge) in _ELEMENTS.items():
        numbers[tuple(symbol.ljust(2, "\0").encode())] = number
        for charge, valences in valences_by_charge.items():
            for used in range(max(valences) + 1):
                missing = min(valence - used for valence in valences if valence >= used)
                hydrogens[number, charge - _LOWEST_CHARGE, used] = missing
    return numbers, hydrogens


_NUMBERS, _HYDROGENS = _tabulate()


@kernel
def element_named(first: int, second: int) -> int:
    """The atomic number for a symbol's letters (`second` is 0 if there is one), or 0."""
    return _NUMBERS[first, second]


@kernel
def read_element(text: np.ndarray, start: int, end: int) -> int:
    if not 0 < end - start <= 2:
        return 0
    return element_named(byte_at(text, start), byte_at(text, start + 1) if end > start + 1 else 0)


@kernel
def missing_hydrogens(element: int, charge: int, valence_used: int) -> int:
    """How many hydrogens complete an atom, or -1 if the table does not say."""
    if not (_LOWEST_CHARGE <= charge <= _HIGHEST_CHARGE and valence_used <= _HIGHEST_VALENCE):
        return -1
    return _HYDROGENS[element, charge - _LOWEST_CHARGE, valence_used]


@kernel
def complete(out: Structures, row: int, atoms: int, bonds: int, stated: np.ndarray) -> bool:
    """Check the molecule just written at `row`, add its hydrogens, and count it in.

    `stated` has the total valence that the record gives for each atom, or `UNSTATED`.
    """
    first_atom, first_bond = out.atom_offsets[row], out.bond_offsets[row]
    own_bonds = out.bonds[first_bond : first_bond + bonds]
    if _has_repeated_bond(own_bonds, atoms):
        return False
    used, degrees = valences_and_degrees(own_bonds, atoms)
    for atom in range(atoms):
        element = out.elements[first_atom + atom]
        hydrogens = missing_hydrogens(element, out.charges[first_atom + atom], used[atom])
        is_ylide = element == PHOSPHORUS and used[atom] - degrees[atom] > 1  # RDKit redraws it.
        if hydrogens < 0 or is_ylide or stated[atom] not in (UNSTATED, used[atom] + hydrogens):
            return False
        out.hydrogens[first_atom + atom] = hydrogens
        out.is_3d[row] |= out.coordinates[first_atom + atom, 2] != 0
    out.atom_offsets[row + 1], out.bond_offsets[row + 1] = first_atom + atoms, first_bond + bonds
    return True


@kernel
def decline(out: Structures, row: int) -> None:
    """Leave the molecule at `row` empty, for RDKit."""
    out.atom_offsets[row + 1] = out.atom_offsets[row]
    out.bond_offsets[row + 1] = out.bond_offsets[row]
    out.is_3d[row] = False


@kernel
def valences_and_degrees(bonds: np.ndarray, atoms: int) -> tuple[np.ndarray, np.ndarray]:
    totals = np.zeros((2, atoms), np.int64)
    for bond in range(len(bonds)):
        for side in range(2):
            totals[0, bonds[bond, side]] += bonds[bond, 2]
            totals[1, bonds[bond, side]] += 1
    return totals[0], totals[1]


@kernel
def _has_repeated_bond(bonds: np.ndarray, atoms: int) -> bool:
    # One bit per neighbour, modulo 64, spares nearly every bond the search.
    neighbour_bits = np.zeros(atoms, np.int64)
    for bond in range(len(bonds)):
        low, high = min(bonds[bond, 0], bonds[bond, 1]), max(bonds[bond, 0], bonds[bond, 1])
        if low == high:
            return True
        if neighbour_bits[low] >> (high % 64) & 1:
            for earlier in range(bond):
                first, second = bonds[earlier, 0], bonds[earlier, 1]
                if min(first, second) == low and max(first, second) == high:
                    return True
        neighbour_bits[low] |= 1 << (high % 64)
    return False

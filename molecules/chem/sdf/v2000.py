"""The kernel for V2000 connection tables, whose fields lie in fixed columns.

Each function reads one block and returns where the next begins, or `DECLINED`.
"""

import numpy as np

from molecules.chem.elements import UNSTATED, complete, read_element
from molecules.chem.jit import kernel
from molecules.chem.structures import Structures
from molecules.chem.text import (
    SPACE,
    byte_at,
    is_blank,
    line_end,
    read_decimal,
    read_integer,
    starts_with,
    trim_blanks,
)

DECLINED = -1
RADICAL_CODE, ZERO_VALENCE_CODE = 4, 15
END, _CHARGES, _ISOTOPES = b"M  END", b"M  CHG", b"M  ISO"


@kernel
def read_table(text: np.ndarray, at: int, out: Structures, row: int, stated: np.ndarray) -> int:
    """Read from the counts line at `at` through `M  END`."""
    end = line_end(text, at)
    atoms, bonds = _field(text, at, 3, end), _field(text, at + 3, 3, end)
    if atoms <= 0 or bonds < 0 or _field(text, at + 6, 3, end) != 0:  # The third counts atom lists.
        return DECLINED
    first_atom, first_bond = out.atom_offsets[row], out.bond_offsets[row]
    own = slice(first_atom, first_atom + atoms)
    charges = out.charges[own]
    at = _read_atoms(text, end + 1, out.elements[own], charges, out.coordinates[own], stated)
    if at != DECLINED:
        at = _read_bonds(text, at, out.bonds[first_bond : first_bond + bonds], atoms)
    if at != DECLINED:
        at = _read_properties(text, at, charges)
    return at if at != DECLINED and complete(out, row, atoms, bonds, stated) else DECLINED


@kernel
def _field(text: np.ndarray, start: int, width: int, end_of_line: int) -> int:
    """An integer field. Lines may stop early, and what is left off is 0."""
    return read_integer(text, start, min(start + width, end_of_line))


@kernel
def _read_atoms(
    text: np.ndarray,
    at: int,
    elements: np.ndarray,
    charges: np.ndarray,
    coordinates: np.ndarray,
    stated: np.ndarray,
) -> int:
    for atom in range(len(elements)):
        for axis in range(3):
            coordinates[atom, axis] = read_decimal(text, at + 10 * axis, at + 10 * axis + 10)
            if np.isnan(coordinates[atom, axis]):
                return DECLINED
        end = line_end(text, at + 30)
        elements[atom] = read_element(text, at + 31, trim_blanks(text, at + 31, min(at + 34, end)))
        code, valence = _field(text, at + 36, 3, end), _field(text, at + 48, 3, end)
        if byte_at(text, at + 30) != SPACE or elements[atom] == 0:
            return DECLINED
        if not 0 <= code <= 7 or code == RADICAL_CODE or valence < 0:
            return DECLINED
        charges[atom] = RADICAL_CODE - code if code else 0
        stated[atom] = UNSTATED if valence == 0 else 0 if valence == ZERO_VALENCE_CODE else valence
        at = end + 1
    return at


@kernel
def _read_bonds(text: np.ndarray, at: int, bonds: np.ndarray, atoms: int) -> int:
    for bond in range(len(bonds)):
        end = line_end(text, at)
        first, second = _field(text, at, 3, end), _field(text, at + 3, 3, end)
        if not set_bond(bonds, bond, first, second, _field(text, at + 6, 3, end), atoms):
            return DECLINED
        at = end + 1
    return at


@kernel
def set_bond(bonds: np.ndarray, bond: int, first: int, second: int, kind: int, atoms: int) -> bool:
    """Store a single, double or triple bond between atoms that are numbered from 1."""
    bonds[bond, 0], bonds[bond, 1], bonds[bond, 2] = first - 1, second - 1, kind
    return 1 <= first <= atoms and 1 <= second <= atoms and 1 <= kind <= 3


@kernel
def _read_properties(text: np.ndarray, at: int, charges: np.ndarray) -> int:
    has_charge_lines = False
    while not starts_with(text, at, END):
        end = line_end(text, at)
        if starts_with(text, at, _CHARGES):
            if not has_charge_lines:
                charges[:] = 0  # These lines supersede every charge in the atom block.
            has_charge_lines = True
            if not _read_charges(text, at, end, charges):
                return DECLINED
        elif not starts_with(text, at, _ISOTOPES):
            return DECLINED
        at = end + 1
    return at + len(END)


@kernel
def _read_charges(text: np.ndarray, at: int, end: int, charges: np.ndarray) -> bool:
    entries = _field(text, at + 6, 3, end)
    last = at + 9 + 8 * entries
    if entries < 1 or last > end or not is_blank(text, last, end):
        return False
    for entry in range(at + 9, last, 8):
        atom, charge = _field(text, entry, 4, end), _field(text, entry + 4, 4, end)
        if not (1 <= atom <= len(charges) and -15 <= charge <= 15):
            return False
        charges[atom - 1] = charge
    return True

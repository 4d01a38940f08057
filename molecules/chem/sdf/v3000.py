"""The kernel for V3000 connection tables, whose fields are words.

Each function reads one block and returns where the next begins, or `DECLINED`.
"""

import numpy as np

from molecules.chem.elements import UNSTATED, complete, read_element
from molecules.chem.jit import kernel
from molecules.chem.sdf.v2000 import DECLINED, END, set_bond
from molecules.chem.structures import MAX_ATOMS, Structures
from molecules.chem.text import line_end, next_word, read_decimal, read_integer, starts_with

_PREFIX = b"M  V30 "
_COUNTS = b"M  V30 COUNTS "
BEGIN_TABLE, _END_TABLE = b"M  V30 BEGIN CTAB", b"M  V30 END CTAB"
_BEGIN_ATOMS, _END_ATOMS = b"M  V30 BEGIN ATOM", b"M  V30 END ATOM"
_BEGIN_BONDS, _END_BONDS = b"M  V30 BEGIN BOND", b"M  V30 END BOND"
_BEGIN_STEREO_GROUPS, _END_STEREO_GROUPS = b"M  V30 BEGIN COLLECTION", b"M  V30 END COLLECTION"
_CHARGE, _VALENCE, _STEREO, _MASS = b"CHG=", b"VAL=", b"CFG=", b"MASS="


@kernel
def read_table(text: np.ndarray, at: int, out: Structures, row: int, stated: np.ndarray) -> int:
    """Read from `BEGIN CTAB` at `at` through `M  END`."""
    at = _expect(text, at, BEGIN_TABLE)
    end = line_end(text, at)
    atoms, word = _next_integer(text, at + len(_COUNTS), end)
    bonds, word = _next_integer(text, word, end)
    first_atom, first_bond = out.atom_offsets[row], out.bond_offsets[row]
    if not (0 < atoms <= MAX_ATOMS and 0 <= bonds <= len(out.bonds) - first_bond):
        return DECLINED
    own = slice(first_atom, first_atom + atoms)
    at = _expect(text, _expect(text, at, _COUNTS), _BEGIN_ATOMS)
    at = _read_atoms(text, at, out.elements[own], out.charges[own], out.coordinates[own], stated)
    at = _expect(text, at, _END_ATOMS)
    if bonds or starts_with(text, at, _BEGIN_BONDS):
        at = _expect(text, at, _BEGIN_BONDS)
        at = _read_bonds(text, at, out.bonds[first_bond : first_bond + bonds], atoms)
        at = _expect(text, at, _END_BONDS)
    at = _expect(text, _skip_stereo_groups(text, at), _END_TABLE)
    if not starts_with(text, at, END) or not complete(out, row, atoms, bonds, stated):
        return DECLINED
    return at + len(END)


@kernel
def _expect(text: np.ndarray, at: int, line: bytes) -> int:
    """Step over `line`. Nothing starts at `DECLINED`, so once declined is always declined."""
    return line_end(text, at) + 1 if at != DECLINED and starts_with(text, at, line) else DECLINED


@kernel
def _next_integer(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    start, at = next_word(text, at, end)
    return read_integer(text, start, at), at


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
        end = line_end(text, at)
        number, word = _next_integer(text, at + len(_PREFIX), end)
        start, word = next_word(text, word, end)
        elements[atom] = read_element(text, start, word)
        if not starts_with(text, at, _PREFIX) or number != atom + 1 or elements[atom] == 0:
            return DECLINED
        for axis in range(3):
            start, word = next_word(text, word, end)
            coordinates[atom, axis] = read_decimal(text, start, word)
            if np.isnan(coordinates[atom, axis]):
                return DECLINED
        mapping, word = _next_integer(text, word, end)
        is_plain, charges[atom], stated[atom] = _read_keywords(text, word, end)
        if mapping < 0 or not is_plain:
            return DECLINED
        at = end + 1
    return at


@kernel
def _read_keywords(text: np.ndarray, at: int, end: int) -> tuple[bool, int, int]:
    """Whether all the keywords are ordinary ones, and the charge and valence among them."""
    charge, valence = 0, UNSTATED
    start, at = next_word(text, at, end)
    while start < at:
        value = read_integer(text, start + (5 if starts_with(text, start, _MASS) else 4), at)
        if value < -15:
            return False, 0, 0
        if starts_with(text, start, _CHARGE) and value <= 15:
            charge = value
        elif starts_with(text, start, _VALENCE):
            valence = UNSTATED if value == 0 else max(value, 0)  # -1 stands for zero.
        elif not (starts_with(text, start, _STEREO) or starts_with(text, start, _MASS)):
            return False, 0, 0
        start, at = next_word(text, at, end)
    return True, charge, valence


@kernel
def _read_bonds(text: np.ndarray, at: int, bonds: np.ndarray, atoms: int) -> int:
    for bond in range(len(bonds)):
        end = line_end(text, at)
        number, word = _next_integer(text, at + len(_PREFIX), end)
        kind, word = _next_integer(text, word, end)
        first, word = _next_integer(text, word, end)
        second, word = _next_integer(text, word, end)
        is_plain = starts_with(text, at, _PREFIX) and _read_keywords(text, word, end)[0]
        if not (is_plain and number > 0 and set_bond(bonds, bond, first, second, kind, atoms)):
            return DECLINED
        at = end + 1
    return at


@kernel
def _skip_stereo_groups(text: np.ndarray, at: int) -> int:
    if not starts_with(text, at, _BEGIN_STEREO_GROUPS):
        return at
    while at != DECLINED and not starts_with(text, at, _END_STEREO_GROUPS):
        at = _expect(text, at, _PREFIX)
    return _expect(text, at, _END_STEREO_GROUPS)

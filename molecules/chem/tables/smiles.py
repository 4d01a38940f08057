"""The kernel for ordinary SMILES. It reads the bonds, and passes over stereo marks and isotopes."""

from typing import NamedTuple

import numpy as np

from molecules.chem.elements import UNSTATED, complete, decline, element_named, valences_and_degrees
from molecules.chem.jit import kernel
from molecules.chem.structures import MAX_ATOMS, Structures
from molecules.chem.tables.kekule import kekulize
from molecules.chem.text import MINUS, POINT, ZERO, byte_at, is_digit

_DECLINED = _NONE = -1
_IMPLIED, _DIRECTED = 0, 4  # Bond marks beside the orders 1, 2 and 3.
_BRANCH, _END_BRANCH, _BRACKET, _END_BRACKET, _PERCENT, _AT, _PLUS, _COLON, _H = b"()[]%@+:H"
_CASE = ord("a") - ord("A")


def _table(values: dict[str, int]) -> np.ndarray:
    table = np.zeros(256, np.int64)
    table[[ord(character) for character in values]] = list(values.values())
    return table


_BOND_MARKS = _table({"-": 1, "=": 2, "#": 3, "/": _DIRECTED, "\\": _DIRECTED})
_IS_ORGANIC = _table(dict.fromkeys("BCNOPSFIcnos", 1))
_IS_AROMATIC = _table(dict.fromkeys("cnos", 1))
_SECOND_LETTER = _table({"C": ord("l"), "B": ord("r")})


class _Draft(NamedTuple):
    """The molecule being read. Each atom but a fragment's first is joined to an earlier one."""

    elements: np.ndarray
    charges: np.ndarray
    hydrogens: np.ndarray  # As stated in brackets, or UNSTATED.
    is_aromatic: np.ndarray
    joining_bond: np.ndarray
    bonds: np.ndarray
    marks: np.ndarray
    in_ring: np.ndarray


@kernel
def read_all(text: np.ndarray, offsets: np.ndarray, out: Structures) -> None:
    """Fill `out`, which has room for an atom and a bond per byte."""
    work = np.empty((7, MAX_ATOMS), np.int64)
    for row in range(len(offsets) - 1):
        smiles = text[offsets[row] : offsets[row + 1]]
        first_atom, bonds = out.atom_offsets[row], out.bonds[out.bond_offsets[row] :]
        elements, charges = out.elements[first_atom:], out.charges[first_atom:]
        draft = _Draft(elements, charges, work[0], work[1], work[2], bonds, work[3], work[4])
        if not (len(smiles) <= MAX_ATOMS and _read_one(smiles, draft, work[5], work[6], out, row)):
            decline(out, row)


@kernel
def _read_one(
    smiles: np.ndarray,
    draft: _Draft,
    branches: np.ndarray,
    stated: np.ndarray,
    out: Structures,
    row: int,
) -> bool:
    atoms, bonds = _read_graph(smiles, draft, branches)
    if atoms <= 0:
        return False
    may_be_double = (draft.marks[:bonds] == _IMPLIED) & (draft.in_ring[:bonds] == 1)
    hydrogens, own_bonds = draft.hydrogens[:atoms], draft.bonds[:bonds]
    if not kekulize(
        draft.elements, draft.charges, hydrogens, draft.is_aromatic, own_bonds, may_be_double
    ):
        return False
    used = valences_and_degrees(own_bonds, atoms)[0]
    for atom in range(atoms):
        stated[atom] = UNSTATED if hydrogens[atom] == UNSTATED else used[atom] + hydrogens[atom]
    out.coordinates[out.atom_offsets[row] : out.atom_offsets[row] + atoms] = 0
    return complete(out, row, atoms, bonds, stated)


@kernel
def _read_graph(smiles: np.ndarray, draft: _Draft, branches: np.ndarray) -> tuple[int, int]:
    """Read the atoms and bonds, and return how many there are: none if declined."""
    open_rings = np.full((100, 2), _NONE)
    at = atoms = bonds = depth = open_count = 0
    previous, mark, needs_atom = _NONE, _IMPLIED, True
    while 0 <= at < len(smiles):
        byte = byte_at(smiles, at)
        is_at_rest = mark == _IMPLIED and not needs_atom
        if _IS_ORGANIC[byte] or byte == _BRACKET:
            at = _read_atom(smiles, at, draft, atoms)
            draft.joining_bond[atoms] = _NONE if previous == _NONE else bonds
            if previous != _NONE:
                if not _add_bond(draft, bonds, previous, atoms, mark):
                    return 0, 0
                bonds += 1
            previous, mark, needs_atom, atoms = atoms, _IMPLIED, False, atoms + 1
        elif _BOND_MARKS[byte] and mark == _IMPLIED and previous != _NONE:
            mark, at = _BOND_MARKS[byte], at + 1
        elif (is_digit(byte) or byte == _PERCENT) and not needs_atom:
            ring, at = _read_ring_number(smiles, at)
            if open_rings[ring, 0] == _NONE:
                open_rings[ring, 0], open_rings[ring, 1] = previous, mark
                open_count += 1
            elif _close_ring(draft, bonds, open_rings[ring], previous, mark):
                open_rings[ring, 0], open_count, bonds = _NONE, open_count - 1, bonds + 1
            else:
                return 0, 0
            mark = _IMPLIED
        elif byte == _BRANCH and is_at_rest:
            branches[depth] = previous
            depth, needs_atom, at = depth + 1, True, at + 1
        elif byte == _END_BRANCH and is_at_rest and depth > 0:
            previous, depth, at = branches[depth - 1], depth - 1, at + 1
        elif byte == POINT and is_at_rest and depth == open_count == 0:
            previous, needs_atom, at = _NONE, True, at + 1
        else:
            return 0, 0
    is_whole = at == len(smiles) and mark == _IMPLIED and not needs_atom
    return (atoms, bonds) if is_whole and depth == open_count == 0 else (0, 0)


@kernel
def _read_ring_number(smiles: np.ndarray, at: int) -> tuple[int, int]:
    if byte_at(smiles, at) != _PERCENT:
        return byte_at(smiles, at) - ZERO, at + 1
    tens, units = byte_at(smiles, at + 1), byte_at(smiles, at + 2)
    if not (is_digit(tens) and is_digit(units) and tens != ZERO):
        return 0, _DECLINED
    return 10 * (tens - ZERO) + units - ZERO, at + 3


@kernel
def _add_bond(draft: _Draft, bond: int, first: int, second: int, mark: int) -> bool:
    draft.bonds[bond, 0], draft.bonds[bond, 1] = first, second
    draft.bonds[bond, 2] = 1 if mark in (_IMPLIED, _DIRECTED) else mark
    draft.marks[bond], draft.in_ring[bond] = mark, 0
    return not (mark > 1 and draft.is_aromatic[first] and draft.is_aromatic[second])


@kernel
def _close_ring(draft: _Draft, bond: int, opening: np.ndarray, atom: int, mark: int) -> bool:
    """Add the bond that closes a ring, and mark every bond on the way round."""
    other, opening_mark = opening[0], opening[1]
    if _IMPLIED not in (mark, opening_mark) and mark != opening_mark:
        return False
    if not _add_bond(draft, bond, other, atom, max(mark, opening_mark)):
        return False
    draft.in_ring[bond] = 1
    while atom != other:
        atom, other = max(atom, other), min(atom, other)
        draft.in_ring[draft.joining_bond[atom]] = 1
        atom = np.int64(draft.bonds[draft.joining_bond[atom], 0])  # type: ignore[assignment]
    return True


@kernel
def _read_atom(smiles: np.ndarray, at: int, draft: _Draft, atom: int) -> int:
    is_bracketed = byte_at(smiles, at) == _BRACKET
    if is_bracketed:
        at = _skip_number(smiles, at + 1)  # The isotope.
    first, second = byte_at(smiles, at), byte_at(smiles, at + 1)
    has_two_letters = second >= ord("a") if is_bracketed else second == _SECOND_LETTER[first] != 0
    draft.is_aromatic[atom] = _IS_AROMATIC[first]
    element = element_named(first - _CASE * _IS_AROMATIC[first], second * has_two_letters)
    draft.elements[atom], draft.charges[atom], draft.hydrogens[atom] = element, 0, UNSTATED
    if element == 0 or (has_two_letters and _IS_AROMATIC[first]):
        return _DECLINED
    at += 1 + has_two_letters
    return _read_bracket_tail(smiles, at, draft, atom) if is_bracketed else at


@kernel
def _read_bracket_tail(smiles: np.ndarray, at: int, draft: _Draft, atom: int) -> int:
    """Read what follows the symbol: chirality, hydrogens, charge and class."""
    for _ in range(2):
        at += byte_at(smiles, at) == _AT
    draft.hydrogens[atom] = 0
    if byte_at(smiles, at) == _H:
        draft.hydrogens[atom], at = _read_count(smiles, at + 1)
    sign = byte_at(smiles, at)
    if sign in (_PLUS, MINUS):
        size, at = _read_count(smiles, at + 1)
        draft.charges[atom] = size if sign == _PLUS else -size
    if byte_at(smiles, at) == _COLON and is_digit(byte_at(smiles, at + 1)):
        at = _skip_number(smiles, at + 1)
    return at + 1 if byte_at(smiles, at) == _END_BRACKET else _DECLINED


@kernel
def _read_count(smiles: np.ndarray, at: int) -> tuple[int, int]:
    byte = byte_at(smiles, at)
    return (byte - ZERO, at + 1) if is_digit(byte) else (1, at)


@kernel
def _skip_number(smiles: np.ndarray, at: int) -> int:
    """Step over up to four digits that do not begin with 0."""
    end = at + 4 * (byte_at(smiles, at) != ZERO)
    while at < end and is_digit(byte_at(smiles, at)):
        at += 1
    return at

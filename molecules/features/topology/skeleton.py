"""The heavy atoms of a batch as one graph, in a form that does not depend on the drawing."""

from typing import NamedTuple

import numpy as np

from molecules.chem.jit import kernel
from molecules.chem.structures import Structures
from molecules.features.topology.rings import ring_sizes

HYDROGEN, CARBON, NITROGEN, OXYGEN, FLUORINE = 1, 6, 7, 8, 9
PHOSPHORUS, SULFUR, CHLORINE, SELENIUM, BROMINE, IODINE = 15, 16, 17, 34, 35, 53


class Skeleton(NamedTuple):
    """Atoms are numbered through the whole batch, and each bond is an edge from both its ends.

    Hydrogens are counted on their atoms, and neighbours of opposite charge (nitro, sulfoxide)
    are neutral, with one more bond between them. Only `orders` depends on the Kekulé form.
    """

    offsets: np.ndarray  # molecule `i` owns atoms `offsets[i]:offsets[i + 1]`
    drawn: np.ndarray  # each atom's index in the `Structures`
    elements: np.ndarray
    charges: np.ndarray
    hydrogens: np.ndarray
    pi_bonds: np.ndarray
    starts: np.ndarray  # atom `a` owns edges `starts[a]:starts[a + 1]`
    origins: np.ndarray  # the near end of each edge
    neighbours: np.ndarray  # the far end of each edge
    orders: np.ndarray
    rings: np.ndarray  # the size of the smallest ring through each edge, or 0


def skeleton_of(structures: Structures) -> Skeleton:
    bonds = batch_bonds(structures.atom_offsets, structures.bond_offsets, structures.bonds)
    return _build(structures, *_fold_hydrogens(structures.elements, structures.hydrogens, bonds))


def with_drawn_hydrogens(structures: Structures, heavy: Skeleton) -> Skeleton:
    """The same molecules, with each drawn hydrogen an atom as well as a count."""
    hydrogens = np.zeros_like(structures.hydrogens)
    hydrogens[heavy.drawn] = heavy.hydrogens
    bonds = batch_bonds(structures.atom_offsets, structures.bond_offsets, structures.bonds)
    return _build(structures, np.arange(len(hydrogens)), hydrogens, bonds)


def _build(
    structures: Structures, drawn: np.ndarray, hydrogens: np.ndarray, bonds: np.ndarray
) -> Skeleton:
    elements, charges = structures.elements[drawn], structures.charges[drawn]
    _join_charges(elements, charges, bonds)
    starts, origins, neighbours, orders = _adjacency(len(drawn), bonds)
    return Skeleton(
        offsets=np.searchsorted(drawn, structures.atom_offsets),
        drawn=drawn,
        elements=elements,
        charges=charges,
        hydrogens=hydrogens,
        pi_bonds=_pi_bonds(len(drawn), bonds),
        starts=starts,
        origins=origins,
        neighbours=neighbours,
        orders=orders,
        rings=ring_sizes(starts, origins, neighbours, np.ones(len(drawn), np.bool_)),
    )


@kernel
def batch_bonds(
    atom_offsets: np.ndarray, bond_offsets: np.ndarray, bonds: np.ndarray
) -> np.ndarray:
    """The bonds, with their atoms numbered through the batch."""
    numbered = np.empty((len(bonds), 3), np.uint32)
    for molecule in range(len(atom_offsets) - 1):
        for bond in range(bond_offsets[molecule], bond_offsets[molecule + 1]):
            numbered[bond, 0] = bonds[bond, 0] + atom_offsets[molecule]
            numbered[bond, 1] = bonds[bond, 1] + atom_offsets[molecule]
            numbered[bond, 2] = bonds[bond, 2]
    return numbered


@kernel
def _adjacency(atoms: int, bonds: np.ndarray) -> tuple[np.ndarray, ...]:
    """Where each atom's edges start, and each edge's ends and order."""
    starts = _degrees(atoms + 1, bonds)
    for atom in range(atoms):
        starts[atom + 1] += starts[atom]
    origins, neighbours = np.empty(2 * len(bonds), np.uint32), np.empty(2 * len(bonds), np.uint32)
    orders = np.empty(2 * len(bonds), np.uint8)
    for bond in range(len(bonds)):
        for end in range(2):
            atom = bonds[bond, end]
            starts[atom] -= 1
            origins[starts[atom]], neighbours[starts[atom]] = atom, bonds[bond, 1 - end]
            orders[starts[atom]] = bonds[bond, 2]
    return starts, origins, neighbours, orders


@kernel
def _degrees(atoms: int, bonds: np.ndarray) -> np.ndarray:
    degrees = np.zeros(atoms, np.uint32)
    for bond in range(len(bonds)):
        degrees[bonds[bond, 0]] += 1
        degrees[bonds[bond, 1]] += 1
    return degrees


@kernel
def _fold_hydrogens(
    elements: np.ndarray, implicit: np.ndarray, bonds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The atoms that are not terminal hydrogens, their hydrogen counts and their bonds."""
    degrees, hydrogens = _degrees(len(elements), bonds), implicit.copy()
    kept, kept_bonds, size = np.ones(len(elements), np.bool_), np.empty_like(bonds), 0
    for bond in range(len(bonds)):
        atom, other = bonds[bond, 0], bonds[bond, 1]
        if elements[atom] == HYDROGEN and degrees[atom] == 1:
            atom, other = other, atom
        if elements[other] == HYDROGEN and degrees[other] == 1:
            kept[other] = False
            hydrogens[atom] += 1
        else:
            kept_bonds[size, 0], kept_bonds[size, 1] = atom, other
            kept_bonds[size, 2] = bonds[bond, 2]
            size += 1
    numbers, drawn = np.cumsum(kept), np.flatnonzero(kept)
    for bond in range(size):
        for end in range(2):
            kept_bonds[bond, end] = numbers[kept_bonds[bond, end]] - 1
    return drawn, hydrogens[drawn], kept_bonds[:size]


@kernel
def _join_charges(elements: np.ndarray, charges: np.ndarray, bonds: np.ndarray) -> None:
    """Oxides first, then pairs with no rival, so that the order of the bonds cannot matter."""
    degrees = _degrees(len(elements), bonds)
    for oxides in (True, False):
        polar = [b for b in range(len(bonds)) if charges[bonds[b, 0]] * charges[bonds[b, 1]] < 0]
        partners = _degrees(len(elements), bonds[np.array(polar, np.int64)])
        for bond in polar:
            cation, anion = bonds[bond, 0], bonds[bond, 1]
            if charges[cation] < charges[anion]:
                cation, anion = anion, cation
            is_oxide = elements[anion] == OXYGEN and degrees[anion] == 1
            joins = is_oxide if oxides else partners[cation] == partners[anion] == 1
            if joins and charges[cation] > 0:
                charges[cation] -= 1
                charges[anion] += 1
                bonds[bond, 2] += 1


@kernel
def _pi_bonds(atoms: int, bonds: np.ndarray) -> np.ndarray:
    pi_bonds = np.zeros(atoms, np.uint8)
    for bond in range(len(bonds)):
        for end in range(2):
            pi_bonds[bonds[bond, end]] += max(bonds[bond, 2] - 1, 0)
    return pi_bonds

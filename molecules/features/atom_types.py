"""Types of atoms and bonds, from coarse to fine, that no Kekulé form can change."""

from typing import NamedTuple

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.groups import groups_of
from molecules.features.hashing import mix
from molecules.features.rings import ring_sizes
from molecules.features.skeleton import NITROGEN, OXYGEN, SELENIUM, SULFUR, Skeleton

_RESONANT = 5  # Stands for the order of a bond that Kekulé forms might draw differently.
_IN_RING, _AROMATIC = 8, 16

_HAS_LONE_PAIR = np.isin(np.arange(256), [NITROGEN, OXYGEN, SULFUR, SELENIUM])


class Types(NamedTuple):
    aromatic: np.ndarray
    groups: np.ndarray
    coarse: np.ndarray  # element, π bonds and aromaticity
    medium: np.ndarray  # those, neighbours, hydrogens, charge, and whether it is in a ring
    fine: np.ndarray  # those, its group, and the ring size of each bond
    bonds: np.ndarray  # per edge: order, and whether it is in a ring or aromatic
    ring_bonds: np.ndarray  # those and the ring size


def types_of(skeleton: Skeleton) -> Types:
    ring_pi = _ring_pi_bonds(skeleton)
    flat = (ring_pi > 0) | (_HAS_LONE_PAIR[skeleton.elements] & (skeleton.pi_bonds == 0))
    flat_rings = ring_sizes(skeleton.starts, skeleton.neighbours, flat)
    bonds, aromatic = _bond_types(skeleton, _resonant_atoms(skeleton, ring_pi), flat_rings)
    groups = groups_of(skeleton, aromatic)
    coarse, medium, fine = _atom_types(skeleton, aromatic, groups)
    ring_bonds = bonds + 32 * skeleton.rings.astype(np.uint16)
    return Types(aromatic, groups, coarse, medium, fine, bonds, ring_bonds)


@kernel
def _ring_pi_bonds(skeleton: Skeleton) -> np.ndarray:
    ring_pi = np.zeros_like(skeleton.pi_bonds)
    for atom in np.flatnonzero(skeleton.pi_bonds):
        for edge in range(skeleton.starts[atom], skeleton.starts[atom + 1]):
            ring_pi[atom] += (skeleton.rings[edge] > 0) * max(skeleton.orders[edge] - 1, 0)
    return ring_pi


@kernel
def _resonant_atoms(skeleton: Skeleton, ring_pi: np.ndarray) -> np.ndarray:
    """The ring atoms left after settling each that has only one place for its π bonds."""
    starts, neighbours, unplaced = skeleton.starts, skeleton.neighbours, ring_pi.copy()
    waiting = list(np.flatnonzero(ring_pi))
    while waiting:
        atom = waiting.pop()
        places, partner = 0, atom
        for edge in range(starts[atom], starts[atom + 1]):
            if (skeleton.rings[edge] > 0) & (unplaced[neighbours[edge]] > 0):
                places, partner = places + 1, neighbours[edge]
        if places == 1 and unplaced[atom]:
            unplaced[partner] -= unplaced[atom]
            unplaced[atom] = 0
            waiting.append(partner)
            for edge in range(starts[partner], starts[partner + 1]):
                waiting.append(neighbours[edge])
    return unplaced > 0


@kernel
def _bond_types(
    skeleton: Skeleton, resonant: np.ndarray, flat_rings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Aromatic here means a flat ring of five, or a resonant one of six."""
    bonds, aromatic = skeleton.orders.astype(np.uint16), np.zeros_like(resonant)
    for atom in range(len(aromatic)):
        for edge in range(skeleton.starts[atom], skeleton.starts[atom + 1]):
            if skeleton.rings[edge]:
                resonates = resonant[atom] & resonant[skeleton.neighbours[edge]]
                is_aromatic = (flat_rings[edge] == 5) | ((flat_rings[edge] == 6) & resonates)
                order = _RESONANT if resonates else bonds[edge]
                bonds[edge] = order + (_AROMATIC if is_aromatic else _IN_RING)
                aromatic[atom] |= is_aromatic
    return bonds, aromatic


@kernel
def _atom_types(
    skeleton: Skeleton, aromatic: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    coarse, medium, fine = np.empty((3, len(aromatic)), np.int64)
    for atom in range(len(aromatic)):
        degree, ring_tally = 0, 0
        for edge in range(skeleton.starts[atom], skeleton.starts[atom + 1]):
            degree += 1
            ring_tally += (skeleton.rings[edge] > 0) << (4 * skeleton.rings[edge])
        coarse[atom] = mix(skeleton.elements[atom], 2 * skeleton.pi_bonds[atom] + aromatic[atom])
        around = (256 * skeleton.charges[atom] + skeleton.hydrogens[atom]) * 256 + degree
        medium[atom] = mix(coarse[atom], 2 * around + (ring_tally > 0))
        fine[atom] = mix(medium[atom], ring_tally + groups[atom])
    return coarse, medium, fine

"""Types of atoms, from coarse to fine. A rare fine type leans on the coarse one above it."""

from typing import NamedTuple

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.structural.bond_types import AROMATIC_FIVE, RESONANT, bond_types_of
from molecules.features.topology.hashing import mix
from molecules.features.topology.skeleton import CARBON, HYDROGEN, Skeleton


class Types(NamedTuple):
    aromatic: np.ndarray
    coarse: np.ndarray  # element, charge, π bonds and aromaticity
    role: np.ndarray  # those, what it is conjugated with, and any ring under five
    medium: np.ndarray  # those and its hydrogens
    fine: np.ndarray  # those and the ring size of each bond
    bonds: np.ndarray  # per edge
    ring_bonds: np.ndarray  # per edge, with the ring size


def types_of(skeleton: Skeleton) -> Types:
    bonds = bond_types_of(skeleton)
    aromatic = np.zeros(len(skeleton.elements), np.bool_)
    aromatic[skeleton.origins[bonds >= AROMATIC_FIVE]] = True
    coarse, role, medium, fine = _atom_types(skeleton, aromatic, _contexts(skeleton, bonds))
    return Types(aromatic, coarse, role, medium, fine, bonds, bonds + 8 * skeleton.rings)


@kernel
def _contexts(skeleton: Skeleton, bonds: np.ndarray) -> np.ndarray:
    """What tells C=O from C=C, amide from amine, or one place in pyrrole from the other.

    For an atom with a π bond it is the element at its other end. For a heteroatom without, it is
    the π bond next door, and for a drawn hydrogen, the element that holds it.
    """
    elements, pi_bonds, neighbours = skeleton.elements, skeleton.pi_bonds, skeleton.neighbours
    partners = np.zeros_like(elements)
    for edge, atom in enumerate(skeleton.origins):
        partner = CARBON if bonds[edge] >= RESONANT else elements[neighbours[edge]]
        partners[atom] = max(partners[atom], partner * (bonds[edge] > 1) * (pi_bonds[atom] > 0))
    contexts = partners.astype(np.int64)
    for edge, atom in enumerate(skeleton.origins):
        other = neighbours[edge]
        if bonds[edge] == AROMATIC_FIVE:
            context = (1 << 16) + (pi_bonds[other] == 0)
        elif elements[atom] == HYDROGEN:
            context = elements[other]
        else:
            donates = (elements[atom] != CARBON) & (pi_bonds[atom] == 0) & (partners[other] > 0)
            context = donates * (256 * partners[other] + elements[other])
        contexts[atom] = max(contexts[atom], context)
    return contexts


@kernel
def _atom_types(skeleton: Skeleton, aromatic: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    # Four bits for each size of ring, from none to large, count the atom's bonds in such rings.
    ring_tallies = np.zeros_like(contexts)
    for edge, atom in enumerate(skeleton.origins):
        ring_tallies[atom] += 1 << (4 * skeleton.rings[edge])
    types = np.empty((4, len(contexts)), np.int64)
    for atom, tally in enumerate(ring_tallies):
        state = 256 * skeleton.charges[atom] + 2 * skeleton.pi_bonds[atom] + aromatic[atom]
        strain = 3 if tally >> 12 & 15 else 4 if tally >> 16 & 15 else 0
        types[0, atom] = mix(skeleton.elements[atom], state)
        types[1, atom] = mix(types[0, atom], 8 * contexts[atom] + strain)
        types[2, atom] = mix(types[1, atom], skeleton.hydrogens[atom])
        types[3, atom] = mix(types[2, atom], tally)
    return types

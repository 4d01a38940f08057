"""A short dense description of each molecule, scaled so that near means chemically alike."""

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.structural.atom_types import Types
from molecules.features.structural.groups import Group, groups_of
from molecules.features.topology.skeleton import CARBON, NITROGEN, OXYGEN, Skeleton

# Each group's share of logP and of polar surface in Å²: a least-squares fit to RDKit's MolLogP
# and TPSA over the NCI structures that it ships.
_SHARES = {
    Group.OTHER: (0.43, 0),
    Group.ALKYL: (0.39, 0),
    Group.BRANCHED: (0.13, 0),
    Group.POLAR_ALKYL: (0.13, 0),
    Group.POLAR_BRANCHED: (0.00, 0),
    Group.ALKENE: (0.23, 0),
    Group.ALKYNE: (0.08, 0),
    Group.CARBONYL: (-0.18, 0),
    Group.AROMATIC_CH: (0.28, 0),
    Group.AROMATIC_C: (0.23, 0),
    Group.AROMATIC_CX: (0.32, 0),
    Group.PRIMARY_AMINE: (-0.66, 26),
    Group.SECONDARY_AMINE: (-0.59, 11),
    Group.TERTIARY_AMINE: (-0.43, 3),
    Group.ANILINE_NH: (-0.39, 21),
    Group.ANILINE_N: (-0.28, 3),
    Group.AMIDE_NH: (-0.39, 16),
    Group.AMIDE_N: (-0.31, 4),
    Group.PYRIDINE_N: (-0.33, 13),
    Group.PYRROLE_NH: (-0.15, 16),
    Group.PYRROLE_N: (-0.22, 1),
    Group.IMINE: (0.02, 12),
    Group.AMIDINE: (0.16, 14),
    Group.NITRILE: (-0.09, 24),
    Group.NITRO: (0.56, 9),
    Group.CATION: (-0.72, 2),
    Group.ANION: (-0.60, 23),
    Group.ALCOHOL: (-0.63, 20),
    Group.PHENOL: (-0.33, 20),
    Group.ACID: (-0.03, 21),
    Group.ETHER: (-0.18, 9),
    Group.ESTER: (-0.07, 9),
    Group.FURAN_O: (0.10, 13),
    Group.OXO: (-0.17, 17),
    Group.OXIDE: (-0.37, 17),
    Group.SULFIDE: (0.48, 0),
    Group.THIOPHENE_S: (0.59, 0),
    Group.SULFONYL: (0.01, 0),
    Group.PHOSPHORUS: (0.58, 0),
    Group.FLUORINE: (0.33, 0),
    Group.CHLORINE: (0.63, 0),
    Group.BROMINE: (0.75, 0),
    Group.IODINE: (0.59, 0),
}
_LOG_P, _POLAR_SURFACE = np.array([_SHARES[group] for group in Group]).T

_BASES = [
    Group.PRIMARY_AMINE,
    Group.SECONDARY_AMINE,
    Group.TERTIARY_AMINE,
    Group.AMIDINE,
    Group.CATION,
]
_ACIDS = [Group.ACID, Group.ANION]
_TOTALS = 12

DESCRIPTOR_COUNT = 4 + _TOTALS + len(Group)


def descriptors_of(skeleton: Skeleton, types: Types) -> np.ndarray:
    groups = _count_groups(skeleton.offsets, groups_of(skeleton, types.aromatic))
    amounts = np.column_stack(
        [
            np.einsum("mg,g->m", groups, _POLAR_SURFACE) / 4,
            9 * groups[:, _BASES].sum(axis=1),
            9 * groups[:, _ACIDS].sum(axis=1),
            _totals(skeleton, types.aromatic),
            groups,
        ]
    )
    log_p = np.einsum("mg,g->m", groups, _LOG_P)
    return np.column_stack([1.2 * log_p, np.sqrt(amounts)]).astype(np.float32)


@kernel
def _count_groups(offsets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(offsets) - 1, len(_LOG_P)))
    for molecule in range(len(counts)):
        for atom in range(offsets[molecule], offsets[molecule + 1]):
            counts[molecule, groups[atom]] += 1
    return counts


@kernel
def _totals(skeleton: Skeleton, aromatic: np.ndarray) -> np.ndarray:
    starts, pi_bonds = skeleton.starts, skeleton.pi_bonds
    totals = np.zeros((len(skeleton.offsets) - 1, _TOTALS))
    for molecule in range(len(totals)):
        for atom in range(skeleton.offsets[molecule], skeleton.offsets[molecule + 1]):
            ring_bonds, rotors, conjugated = 0, 0, 0
            for edge in range(starts[atom], starts[atom + 1]):
                other, in_ring = skeleton.neighbours[edge], skeleton.rings[edge] > 0
                inner = min(starts[atom + 1] - starts[atom], starts[other + 1] - starts[other]) > 1
                ring_bonds += in_ring
                rotors += inner & (not in_ring) & (skeleton.orders[edge] == 1)
                conjugated += (pi_bonds[atom] > 0) & (pi_bonds[other] > 0)
            element, hydrogens = skeleton.elements[atom], skeleton.hydrogens[atom]
            is_acceptor = (element == NITROGEN) | (element == OXYGEN)
            shares = (
                1.0,
                element / 4,
                1.0 * hydrogens,
                1.0 * aromatic[atom],
                1.0 * is_acceptor,
                1.0 * (is_acceptor & (hydrogens > 0)),
                1.0 * ((element == CARBON) & (pi_bonds[atom] == 0)),
                1.0 * (ring_bonds > 0),
                1.0 * (ring_bonds > 2),
                ring_bonds / 12,
                rotors / 2,
                conjugated / 2,
            )
            for column in range(_TOTALS):
                totals[molecule, column] += shares[column]
    return totals

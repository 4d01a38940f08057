"""Each atom's part in a functional group: what a few hundred labels are too few to teach."""

from enum import IntEnum, auto

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.topology.skeleton import (
    BROMINE,
    CARBON,
    CHLORINE,
    FLUORINE,
    HYDROGEN,
    IODINE,
    NITROGEN,
    OXYGEN,
    PHOSPHORUS,
    SULFUR,
    Skeleton,
)


class Group(IntEnum):
    OTHER = 0
    ALKYL = auto()
    BRANCHED = auto()
    POLAR_ALKYL = auto()
    POLAR_BRANCHED = auto()
    ALKENE = auto()
    ALKYNE = auto()
    CARBONYL = auto()
    AROMATIC_CH = auto()
    AROMATIC_C = auto()
    AROMATIC_CX = auto()
    PRIMARY_AMINE = auto()
    SECONDARY_AMINE = auto()
    TERTIARY_AMINE = auto()
    ANILINE_NH = auto()
    ANILINE_N = auto()
    AMIDE_NH = auto()
    AMIDE_N = auto()
    PYRIDINE_N = auto()
    PYRROLE_NH = auto()
    PYRROLE_N = auto()
    IMINE = auto()
    AMIDINE = auto()
    NITRILE = auto()
    NITRO = auto()
    CATION = auto()
    ANION = auto()
    ALCOHOL = auto()
    PHENOL = auto()
    ACID = auto()
    ETHER = auto()
    ESTER = auto()
    FURAN_O = auto()
    OXO = auto()
    OXIDE = auto()
    SULFIDE = auto()
    THIOPHENE_S = auto()
    SULFONYL = auto()
    PHOSPHORUS = auto()
    FLUORINE = auto()
    CHLORINE = auto()
    BROMINE = auto()
    IODINE = auto()


_BY_ELEMENT = np.zeros(256, np.uint8)
_BY_ELEMENT[[PHOSPHORUS, FLUORINE, CHLORINE, BROMINE, IODINE]] = range(Group.PHOSPHORUS, len(Group))


@kernel
def groups_of(skeleton: Skeleton, aromatic: np.ndarray) -> np.ndarray:
    starts, neighbours, elements = skeleton.starts, skeleton.neighbours, skeleton.elements
    acyl, amidine = _centres(skeleton, aromatic)
    groups = np.empty(len(elements), np.uint8)
    for atom in range(len(elements)):
        hetero, by_pi, by_acyl, by_amidine = 0, False, False, False
        for edge in range(starts[atom], starts[atom + 1]):
            other = neighbours[edge]
            hetero += (elements[other] != CARBON) & (elements[other] != HYDROGEN)
            by_pi |= skeleton.pi_bonds[other] > 0
            by_acyl |= acyl[other]
            by_amidine |= amidine[other]
        element, charge = elements[atom], skeleton.charges[atom]
        own = skeleton.pi_bonds[atom], skeleton.hydrogens[atom] - max(charge, 0), aromatic[atom]
        if element == CARBON:
            group = _carbon(*own, acyl[atom], hetero)
        elif charge < 0:
            group = Group.ANION
        elif element == NITROGEN and acyl[atom]:
            group = Group.NITRO
        elif element == NITROGEN:
            group = _nitrogen(*own, by_pi | (hetero > 0), by_acyl, by_amidine)
        elif element == OXYGEN:
            group = _oxygen(*own, hetero > 0, by_pi, by_acyl)
        elif element == SULFUR:
            group = _sulfur(aromatic[atom], acyl[atom])
        else:
            groups[atom] = _BY_ELEMENT[element]
            continue
        groups[atom] = group.value
    return groups


@kernel
def _centres(skeleton: Skeleton, aromatic: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The atoms with a double bond to O or S outside a ring, and the carbons of amidines."""
    acyl, amidine = np.zeros_like(aromatic), np.zeros_like(aromatic)
    for atom in np.flatnonzero(skeleton.pi_bonds):
        nitrogens = 0
        for edge in range(skeleton.starts[atom], skeleton.starts[atom + 1]):
            element = skeleton.elements[skeleton.neighbours[edge]]
            nitrogens += element == NITROGEN
            if element in (OXYGEN, SULFUR):
                acyl[atom] |= skeleton.orders[edge] == 2 and not skeleton.rings[edge]
        amidine[atom] = nitrogens > 1 and not aromatic[atom] and not acyl[atom]
    return acyl, amidine


@kernel
def _carbon(pi_bonds: int, hydrogens: int, aromatic: bool, acyl: bool, hetero: int) -> Group:
    if aromatic:
        return Group.AROMATIC_CH if hydrogens else Group.AROMATIC_CX if hetero else Group.AROMATIC_C
    if pi_bonds > 1:
        return Group.ALKYNE
    if pi_bonds:
        return Group.CARBONYL if acyl or hetero > 1 else Group.ALKENE
    if hetero:
        return Group.POLAR_ALKYL if hydrogens > 1 else Group.POLAR_BRANCHED
    return Group.ALKYL if hydrogens > 1 else Group.BRANCHED


@kernel
def _nitrogen(
    pi_bonds: int, hydrogens: int, aromatic: bool, weakened: bool, by_acyl: bool, by_amidine: bool
) -> Group:
    """`hydrogens` leaves out a proton that it has taken, so is negative if it is quaternary."""
    if hydrogens < 0:
        return Group.CATION
    if aromatic:
        return Group.PYRIDINE_N if pi_bonds else Group.PYRROLE_NH if hydrogens else Group.PYRROLE_N
    if pi_bonds:
        return Group.NITRILE if pi_bonds > 1 else Group.AMIDINE if by_amidine else Group.IMINE
    if by_acyl:
        return Group.AMIDE_NH if hydrogens else Group.AMIDE_N
    if weakened:
        return Group.ANILINE_NH if hydrogens else Group.ANILINE_N
    if hydrogens > 1:
        return Group.PRIMARY_AMINE
    return Group.SECONDARY_AMINE if hydrogens else Group.TERTIARY_AMINE


@kernel
def _oxygen(
    pi_bonds: int, hydrogens: int, aromatic: bool, by_hetero: bool, by_pi: bool, by_acyl: bool
) -> Group:
    if pi_bonds:
        return Group.OXIDE if by_hetero else Group.OXO
    if hydrogens > 0:
        return Group.ACID if by_acyl else Group.PHENOL if by_pi else Group.ALCOHOL
    return Group.FURAN_O if aromatic else Group.ESTER if by_pi else Group.ETHER


@kernel
def _sulfur(aromatic: bool, acyl: bool) -> Group:
    return Group.SULFONYL if acyl else Group.THIOPHENE_S if aromatic else Group.SULFIDE

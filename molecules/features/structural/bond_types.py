"""Types of bonds that no Kekulé form can change."""

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.topology.rings import ring_sizes
from molecules.features.topology.skeleton import NITROGEN, OXYGEN, SELENIUM, SULFUR, Skeleton

# A bond's type is its order, or one of these.
RESONANT, AROMATIC_FIVE, AROMATIC_SIX = 5, 6, 7

_HAS_LONE_PAIR = np.isin(np.arange(256), [NITROGEN, OXYGEN, SULFUR, SELENIUM])


def bond_types_of(skeleton: Skeleton) -> np.ndarray:
    """A type for each edge. Aromatic means in a flat ring of five, or a resonant ring of six."""
    ring_pi = _ring_pi_bonds(skeleton)
    flat = (ring_pi > 0) | (_HAS_LONE_PAIR[skeleton.elements] & (skeleton.pi_bonds == 0))
    flat_rings = ring_sizes(skeleton.starts, skeleton.origins, skeleton.neighbours, flat)
    return _bond_types(skeleton, _unplaced_pi_bonds(skeleton, ring_pi), flat_rings)


@kernel
def _ring_pi_bonds(skeleton: Skeleton) -> np.ndarray:
    ring_pi = np.zeros_like(skeleton.pi_bonds)
    for edge, atom in enumerate(skeleton.origins):
        ring_pi[atom] += (skeleton.rings[edge] > 0) * max(skeleton.orders[edge] - 1, 0)
    return ring_pi


@kernel
def _unplaced_pi_bonds(skeleton: Skeleton, ring_pi: np.ndarray) -> np.ndarray:
    """What is left after settling every ring atom that has only one place for its π bonds."""
    starts, neighbours, unplaced = skeleton.starts, skeleton.neighbours, ring_pi.copy()
    waiting = [atom for atom in range(len(ring_pi)) if ring_pi[atom]]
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
    return unplaced


@kernel
def _bond_types(skeleton: Skeleton, unplaced: np.ndarray, flat_rings: np.ndarray) -> np.ndarray:
    types = skeleton.orders.copy()
    for edge, atom in enumerate(skeleton.origins):
        if flat_rings[edge] == 5:
            types[edge] = AROMATIC_FIVE
        elif min(skeleton.rings[edge], unplaced[atom], unplaced[skeleton.neighbours[edge]]):
            types[edge] = AROMATIC_SIX if flat_rings[edge] == 6 else RESONANT
    return types

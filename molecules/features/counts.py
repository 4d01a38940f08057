"""The walkthrough's features: how many C, H, O and N atoms a molecule has."""

import numpy as np

from molecules.chem.elements import CARBON, HYDROGEN, NITROGEN, OXYGEN
from molecules.chem.jit import kernel
from molecules.chem.structures import Structures

COUNTS = ("TotalC", "TotalH", "TotalO", "TotalN")
NORMALIZED = tuple(name.replace("Total", "Normalized") for name in COUNTS)


def count_atoms(structures: Structures) -> dict[str, np.ndarray]:
    """The four counts, and that of all atoms but hydrogen. Implicit hydrogens count."""
    counts = _count(structures.atom_offsets, structures.elements, structures.hydrogens)
    return dict(zip((*COUNTS, "heavy_atoms"), counts, strict=True))


@kernel
def _count(offsets: np.ndarray, elements: np.ndarray, implicit: np.ndarray) -> np.ndarray:
    counts = np.zeros((5, len(offsets) - 1), np.int64)
    for molecule in range(len(offsets) - 1):
        own = slice(offsets[molecule], offsets[molecule + 1])
        for element in elements[own]:
            counts[0, molecule] += element == CARBON
            counts[1, molecule] += element == HYDROGEN
            counts[2, molecule] += element == OXYGEN
            counts[3, molecule] += element == NITROGEN
            counts[4, molecule] += element != HYDROGEN
        counts[1, molecule] += implicit[own].sum()
    return counts

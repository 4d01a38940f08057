"""Which side of the split a molecule is on. The answer depends on the molecule alone."""

from dataclasses import dataclass

import numpy as np

from molecules.chem.structures import Structures
from molecules.features.topology.identity import scaffold_keys, structure_keys

_STEPS = 1_000_000


@dataclass(frozen=True)
class Split:
    by: str = "hash"
    eval_percent: float = 20

    def keys(self, structures: Structures) -> tuple[np.ndarray, np.ndarray]:
        """Each molecule's own key, and that of the group it must stay with."""
        own = structure_keys(structures)
        return own, scaffold_keys(structures) if self.by == "scaffold" else own

    def is_eval(self, group_keys: np.ndarray) -> np.ndarray:
        return group_keys % _STEPS < self.eval_percent * _STEPS / 100

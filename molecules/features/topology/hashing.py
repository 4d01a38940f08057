"""64-bit hashes of atoms and their surroundings. Stored datasets and models depend on them."""

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.topology.skeleton import Skeleton

MAX_ROUNDS = 32


@kernel
def mix(first: int, second: int) -> int:
    """A hash of an ordered pair. A sum of hashes serves for an unordered collection."""
    bits = np.uint64(first) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second) + np.uint64(1)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(bits ^ (bits >> np.uint64(32)))  # type: ignore[return-value]


@kernel
def refine(skeleton: Skeleton, labels: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Hash each member's label with those of the members around it, out to the whole molecule."""
    starts, neighbours, rings = skeleton.starts, skeleton.neighbours, skeleton.rings
    colours, previous = labels * members, np.empty_like(labels)
    for molecule in range(len(skeleton.offsets) - 1):
        first, last = skeleton.offsets[molecule], skeleton.offsets[molecule + 1]
        for _ in range(min(members[first:last].sum() // 2 + 1, MAX_ROUNDS)):
            for atom in range(first, last):
                previous[atom] = colours[atom]
            for atom in range(first, last):
                around = 0
                for edge in range(starts[atom], starts[atom + 1]):
                    around += previous[neighbours[edge]] * (2 * rings[edge] + 1)
                colours[atom] = mix(previous[atom], around) * members[atom]
    return colours


def hashed(*columns: np.ndarray) -> np.ndarray:
    """A hash of each row of these integer columns."""
    hashes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        _mix_into(hashes, column.astype(np.int64, copy=False))
    return hashes


@kernel
def _mix_into(hashes: np.ndarray, values: np.ndarray) -> None:
    for row, value in enumerate(values):
        hashes[row] = mix(hashes[row], value)


@kernel
def atom_labels(elements: np.ndarray, pi_bonds: np.ndarray, detail: np.ndarray) -> np.ndarray:
    labels = np.empty(len(elements), np.int64)
    for atom in range(len(elements)):
        labels[atom] = mix(256 * elements[atom] + pi_bonds[atom], detail[atom])
    return labels

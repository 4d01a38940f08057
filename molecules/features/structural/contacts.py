"""How closely atoms that share no bond or angle come to each other."""

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.topology.skeleton import Skeleton

_TYPICAL, _FARTHEST = 2.5, 7.0  # Å
_NEAREST = 1.0  # Å. Closer contacts count as this close, so that the powers stay finite.
_POWERS = 4


@kernel
def contacts_of(
    graph: Skeleton, coordinates: np.ndarray, types: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pair of types in each molecule: an atom of each, and sums of powers of closeness."""
    kinds, examples, offsets = _number_types(graph.offsets, types)
    room = 0
    for molecule in range(len(offsets) - 1):
        room += (offsets[molecule + 1] - offsets[molecule]) ** 2
    ones, others, sums = (
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty((room, _POWERS)),
    )
    near, size = np.full(len(types), -1, np.int64), 0
    for molecule in range(len(offsets) - 1):
        own = examples[offsets[molecule] : offsets[molecule + 1]]
        table = np.zeros((len(own), len(own), _POWERS))
        first, last = graph.offsets[molecule], graph.offsets[molecule + 1]
        _add_contacts(graph.starts, graph.neighbours, coordinates, kinds, first, last, near, table)
        for one in range(len(own)):
            for other in range(one + 1):
                ones[size], others[size] = own[one], own[other]
                for power in range(_POWERS):
                    sums[size, power] = table[one, other, power]
                size += sums[size, 0] > 0
    return ones[:size], others[:size], sums[:size]


@kernel
def _number_types(
    atom_offsets: np.ndarray, types: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number each molecule's types from 0. Also give an atom of each, and each molecule's share."""
    kinds, examples = np.empty_like(types), np.empty_like(types)
    offsets, size = np.zeros_like(atom_offsets), 0
    for molecule in range(len(offsets) - 1):
        for atom in range(atom_offsets[molecule], atom_offsets[molecule + 1]):
            examples[size], place = atom, offsets[molecule]
            while types[examples[place]] != types[atom]:
                place += 1
            kinds[atom] = place - offsets[molecule]
            size += place == size
        offsets[molecule + 1] = size
    return kinds, examples, offsets


@kernel
def _add_contacts(
    starts: np.ndarray,
    neighbours: np.ndarray,
    coordinates: np.ndarray,
    kinds: np.ndarray,
    first: int,
    last: int,
    near: np.ndarray,
    table: np.ndarray,
) -> None:
    for atom in range(first, last):
        for edge in range(starts[atom], starts[atom + 1]):
            near[neighbours[edge]] = atom
            for onward in range(starts[neighbours[edge]], starts[neighbours[edge] + 1]):
                near[neighbours[onward]] = atom
        for other in range(atom + 1, last):
            square = 0.0
            for axis in range(3):
                square += (coordinates[atom, axis] - coordinates[other, axis]) ** 2
            # It reaches 0 smoothly at the farthest distance.
            closeness = _TYPICAL**2 / max(square, _NEAREST**2) - (_TYPICAL / _FARTHEST) ** 2
            closeness = max(closeness, 0) * (near[other] != atom)
            high, low = max(kinds[atom], kinds[other]), min(kinds[atom], kinds[other])
            value = closeness
            for power in range(_POWERS):
                value *= closeness
                table[high, low, power] += value

"""Ring sizes as shortest paths, which unlike a choice of rings cannot depend on atom order."""

import numpy as np

from molecules.chem.jit import kernel

LARGE_RING = 9  # Stands for every size from here up.
_UNMEASURED = 1


def ring_sizes(
    starts: np.ndarray, origins: np.ndarray, neighbours: np.ndarray, allowed: np.ndarray
) -> np.ndarray:
    """For each edge, the smallest ring of `allowed` atoms that holds it, or 0."""
    sizes = _ring_edges(origins, neighbours, *_spanning_forest(starts, neighbours, allowed))
    _measure(starts, origins, neighbours, sizes)
    return sizes


@kernel
def _spanning_forest(
    starts: np.ndarray, neighbours: np.ndarray, allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each atom's parent and depth. Roots have depth 1, and atoms that are not allowed 0."""
    parents, depths = np.zeros(len(allowed), np.uint32), np.zeros(len(allowed), np.uint32)
    queue = np.empty(len(allowed), np.uint32)
    for root in range(len(allowed)):
        if depths[root] or not allowed[root]:
            continue
        queue[0], parents[root], depths[root], head, tail = root, root, 1, 0, 1
        while head < tail:
            atom = queue[head]
            head += 1
            for edge in range(starts[atom], starts[atom + 1]):
                other = neighbours[edge]
                if allowed[other] & (depths[other] == 0):
                    parents[other], depths[other], queue[tail] = atom, depths[atom] + 1, other
                    tail += 1
    return parents, depths


@kernel
def _ring_edges(
    origins: np.ndarray, neighbours: np.ndarray, parents: np.ndarray, depths: np.ndarray
) -> np.ndarray:
    """Marks the edges outside the forest, and the forest's paths between their ends."""
    marks = np.zeros(len(origins), np.uint8)
    ring_to_parent = np.zeros(len(parents), np.bool_)
    for edge, one in enumerate(origins):
        other = neighbours[edge]
        in_forest = (parents[one] == other) | (parents[other] == one)
        marks[edge] = (depths[one] > 0) & (depths[other] > 0) & (not in_forest)
        if marks[edge] & (one < other):
            while one != other:
                if depths[one] < depths[other]:
                    one, other = other, one
                ring_to_parent[one] = True
                one = parents[one]
    for edge, one in enumerate(origins):
        other = neighbours[edge]
        marks[edge] |= (parents[one] == other) & ring_to_parent[one]
        marks[edge] |= (parents[other] == one) & ring_to_parent[other]
    return marks


@kernel
def _measure(
    starts: np.ndarray, origins: np.ndarray, neighbours: np.ndarray, sizes: np.ndarray
) -> None:
    queue, steps = np.empty(len(starts), np.uint32), np.empty(len(starts), np.uint8)
    seen_from = np.full(len(starts), -1, np.int32)
    for edge, atom in enumerate(origins):
        if sizes[edge] != _UNMEASURED:
            continue
        # Search outwards from the far end for another way back.
        queue[0], steps[0], seen_from[neighbours[edge]] = neighbours[edge], 1, edge
        head, tail, size = 0, 1, LARGE_RING
        while head < tail and steps[head] + 1 < size:
            for onward in range(starts[queue[head]], starts[queue[head] + 1]):
                reached = neighbours[onward]
                if (reached == atom) & (head > 0):
                    size = steps[head] + 1
                is_new = (sizes[onward] > 0) & (seen_from[reached] != edge) & (reached != atom)
                queue[tail], steps[tail] = reached, steps[head] + 1
                seen_from[reached] = edge if is_new else seen_from[reached]
                tail += is_new
            head += 1
        _spread(starts, neighbours, sizes, neighbours[edge], atom, size)
        _spread(starts, neighbours, sizes, atom, neighbours[edge], size)


@kernel
def _spread(
    starts: np.ndarray, neighbours: np.ndarray, sizes: np.ndarray, last: int, atom: int, size: int
) -> None:
    """Until a ring branches, its edges lie in the same rings, so one search serves them all."""
    while True:
        ways, onward = 0, starts[atom]
        for edge in range(starts[atom], starts[atom + 1]):
            if neighbours[edge] == last:
                sizes[edge] = size
            elif sizes[edge]:
                ways, onward = ways + 1, edge
        if ways != 1 or sizes[onward] != _UNMEASURED:
            return
        sizes[onward], last, atom = size, atom, neighbours[onward]

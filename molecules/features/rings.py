"""Ring sizes as shortest paths, which unlike a choice of rings cannot depend on atom order."""

import numpy as np

from molecules.chem.jit import kernel

LARGE_RING = 9  # Stands for every size from here up.


@kernel
def ring_sizes(starts: np.ndarray, neighbours: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """For each edge, the smallest ring of `allowed` atoms that holds it, or 0."""
    sizes = _ring_edges(starts, neighbours, allowed)
    queue = np.empty(len(allowed), np.uint32)
    steps = np.empty(len(allowed), np.uint8)
    seen_from = np.full(len(allowed), -1, np.int32)
    for atom in range(len(allowed)):
        for edge in range(starts[atom], starts[atom + 1]):
            other = neighbours[edge]
            if sizes[edge] == 0 or other < atom:
                continue
            # Search outwards from the far end for another way back.
            queue[0], steps[0], seen_from[other] = other, 1, edge
            head, tail, size = 0, 1, LARGE_RING
            while head < tail and steps[head] + 1 < size:
                for onward in range(starts[queue[head]], starts[queue[head] + 1]):
                    reached = neighbours[onward]
                    if reached == atom:
                        if head > 0:
                            size = steps[head] + 1
                    elif sizes[onward] and seen_from[reached] != edge:
                        queue[tail], steps[tail] = reached, steps[head] + 1
                        seen_from[reached] = edge
                        tail += 1
                head += 1
            sizes[edge] = size
            for back in range(starts[other], starts[other + 1]):
                if neighbours[back] == atom:
                    sizes[back] = size
    return sizes


@kernel
def _ring_edges(starts: np.ndarray, neighbours: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """1 for the edges outside a spanning forest, and for the forest's paths between their ends."""
    parents, depths = _spanning_forest(starts, neighbours, allowed)
    signed = neighbours.view(np.int32)
    ring_to_parent = np.zeros(len(allowed), np.bool_)
    for atom in range(len(allowed)):
        for edge in range(starts[atom], starts[atom + 1]):
            one, other = atom, signed[edge]
            in_forest = parents[one] == other or parents[other] == one
            if one < other and allowed[one] and allowed[other] and not in_forest:
                while one != other:
                    if depths[one] < depths[other]:
                        one, other = other, one
                    ring_to_parent[one] = True
                    one = parents[one]
    in_ring = np.zeros(len(neighbours), np.uint8)
    for atom in range(len(allowed)):
        for edge in range(starts[atom], starts[atom + 1]):
            other = neighbours[edge]
            if parents[atom] == other:
                in_ring[edge] = ring_to_parent[atom]
            elif parents[other] == atom:
                in_ring[edge] = ring_to_parent[other]
            else:
                in_ring[edge] = allowed[atom] and allowed[other]
    return in_ring


@kernel
def _spanning_forest(
    starts: np.ndarray, neighbours: np.ndarray, allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    parents = np.full(len(allowed), -1, np.int32)
    depths = np.zeros(len(allowed), np.int32)
    queue = np.empty(len(allowed), np.uint32)
    for root in range(len(allowed)):
        if depths[root] or not allowed[root]:
            continue
        queue[0], depths[root], head, tail = root, 1, 0, 1
        while head < tail:
            atom = queue[head]
            head += 1
            for edge in range(starts[atom], starts[atom + 1]):
                other = neighbours[edge]
                if allowed[other] and not depths[other]:
                    parents[other], depths[other], queue[tail] = atom, depths[atom] + 1, other
                    tail += 1
    return parents, depths

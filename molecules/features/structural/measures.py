"""Lengths, angles and distances, which no rotation, reflection or shift can change."""

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.topology.skeleton import Skeleton

Vector = tuple[float, float, float]

_NEARLY_STRAIGHT = 0.01


@kernel
def edge_vectors(skeleton: Skeleton, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length and the direction of each edge."""
    lengths, directions = np.empty(len(skeleton.orders)), np.empty((len(skeleton.orders), 3))
    for atom in range(len(coordinates)):
        for edge in range(skeleton.starts[atom], skeleton.starts[atom + 1]):
            step = _between(coordinates, atom, skeleton.neighbours[edge])
            lengths[edge] = np.sqrt(_dot(step, step))
            for axis in range(3):
                directions[edge, axis] = step[axis] / max(lengths[edge], 1e-9)
    return lengths, directions


@kernel
def angle_cosines(angles: np.ndarray, directions: np.ndarray) -> np.ndarray:
    cosines = np.empty(len(angles))
    for row in range(len(angles)):
        cosine = _dot(_row(directions, angles[row, 1]), _row(directions, angles[row, 2]))
        cosines[row] = min(max(cosine, -1), 1)
    return cosines


@kernel
def torsion_harmonics(torsions: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Cosines of φ, 2φ and 3φ, shifted to 0 at anti. They fade where a straight angle blurs φ."""
    harmonics = np.empty((len(torsions), 3))
    for row in range(len(torsions)):
        axis = _row(directions, torsions[row, 1])
        near = _cross(axis, _row(directions, torsions[row, 2]))
        far = _cross(axis, _row(directions, torsions[row, 3]))
        squares = _dot(near, near) * _dot(far, far)
        cosine = _dot(near, far) / np.sqrt(squares + 1e-18)
        weight = min(squares / _NEARLY_STRAIGHT, 1)
        harmonics[row, 0] = weight * (1 + cosine)
        harmonics[row, 1] = weight * 2 * (1 - cosine**2)
        harmonics[row, 2] = weight * (1 + 4 * cosine**3 - 3 * cosine)
    return harmonics


@kernel
def puckers(first_edges: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The squared volume between three successive edges: 0 if they lie in a plane."""
    volumes = np.empty(len(first_edges))
    for row, edge in enumerate(first_edges):
        normal = _cross(_row(directions, edge), _row(directions, edge + 1))
        volumes[row] = _dot(normal, _row(directions, edge + 2))
    return volumes**2


@kernel
def _row(vectors: np.ndarray, row: int) -> Vector:
    return vectors[row, 0], vectors[row, 1], vectors[row, 2]


@kernel
def _between(coordinates: np.ndarray, atom: int, other: int) -> Vector:
    (x, y, z), (u, v, w) = _row(coordinates, atom), _row(coordinates, other)
    return u - x, v - y, w - z


@kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]

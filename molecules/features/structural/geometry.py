"""The terms of the `geometry` feature set: smooth functions of a conformer's lengths and angles.

Each kind of bond, angle, torsion and contact gets a curve of its own, whose shape is learned.
"""

import numpy as np

from molecules.chem.jit import kernel
from molecules.features.structural import measures
from molecules.features.structural.atom_types import Types, types_of
from molecules.features.structural.contacts import contacts_of
from molecules.features.structural.paths import (
    angle_keys,
    arms_of,
    bond_keys,
    paths_of,
    rows_by_molecule,
    torsion_keys,
)
from molecules.features.structural.terms import Family, Terms, total
from molecules.features.topology.hashing import hashed, mix
from molecules.features.topology.skeleton import HYDROGEN, NITROGEN, OXYGEN, Skeleton

_LENGTH_KNOTS, _ANGLE_KNOTS = 0.1, 0.25  # Å and radians between the knots of a spline


def geometry_terms(graph: Skeleton, coordinates: np.ndarray) -> dict[Family, Terms]:
    """`graph` has the hydrogens as atoms."""
    types, paths = types_of(graph), paths_of(graph)
    lengths, directions = measures.edge_vectors(graph, coordinates)
    return (
        _bond_terms(graph, types, paths.bonds, lengths)
        | _angle_terms(graph, types, paths.angles, directions)
        | _torsion_terms(graph, types, paths.torsions, directions)
        | _pucker_terms(graph, types, directions)
        | _contact_terms(graph, types, coordinates)
    )


def _bond_terms(
    graph: Skeleton, types: Types, bonds: np.ndarray, lengths: np.ndarray
) -> dict[Family, Terms]:
    keys = {
        Family.LENGTH: bond_keys(bonds, graph.neighbours, hashed(graph.elements), types.bonds),
        Family.FINE_LENGTH: bond_keys(bonds, graph.neighbours, types.role, types.bonds),
    }
    return _curves(graph, bonds[:, 0], keys, *_spline(lengths[bonds[:, 1]] / _LENGTH_KNOTS))


def _angle_terms(
    graph: Skeleton, types: Types, angles: np.ndarray, directions: np.ndarray
) -> dict[Family, Terms]:
    one, other = graph.rings[angles[:, 1]], graph.rings[angles[:, 2]]
    rings = one * (one == other)
    small_rings, strained_rings = rings * (rings <= 5), rings * (rings <= 4)
    shapes = hashed(graph.elements, np.diff(graph.starts), graph.pi_bonds)
    arms = arms_of(graph.neighbours, types.role, types.bonds)
    keys = {
        Family.BEND: hashed(shapes[angles[:, 0]], strained_rings),
        Family.ROLE_BEND: hashed(
            angle_keys(angles, types.role, hashed(graph.elements[graph.neighbours] == HYDROGEN)),
            small_rings,
        ),
        Family.FINE_BEND: hashed(angle_keys(angles, types.role, arms), strained_rings),
    }
    sizes = np.arccos(measures.angle_cosines(angles, directions))
    return _curves(graph, angles[:, 0], keys, *_spline(sizes / _ANGLE_KNOTS))


def _torsion_terms(
    graph: Skeleton, types: Types, torsions: np.ndarray, directions: np.ndarray
) -> dict[Family, Terms]:
    neighbours = graph.neighbours
    shapes = hashed(np.diff(graph.starts), graph.pi_bonds)
    small_ring_bonds = np.where(graph.rings <= 5, types.ring_bonds, types.bonds)
    levels = {
        Family.TWIST: (shapes, types.bonds, np.zeros(len(neighbours), np.int64)),
        Family.ROLE_TWIST: (types.role, types.bonds, hashed(graph.elements[neighbours])),
        Family.FINE_TWIST: (
            types.role,
            small_ring_bonds,
            arms_of(neighbours, types.role, types.bonds),
        ),
    }
    keys = {family: torsion_keys(torsions, neighbours, *own) for family, own in levels.items()}
    return _curves(graph, torsions[:, 0], keys, measures.torsion_harmonics(torsions, directions))


def _pucker_terms(graph: Skeleton, types: Types, directions: np.ndarray) -> dict[Family, Terms]:
    centres = np.flatnonzero(np.diff(graph.starts) == 3)
    puckers = measures.puckers(graph.starts[centres], directions)
    return _curves(graph, centres, {Family.PUCKER: types.role[centres]}, puckers[:, None])


def _contact_terms(graph: Skeleton, types: Types, coordinates: np.ndarray) -> dict[Family, Terms]:
    is_polar = np.zeros(len(coordinates), np.bool_)
    is_polar[graph.origins[np.isin(graph.elements, [NITROGEN, OXYGEN])[graph.neighbours]]] = True
    is_polar &= graph.elements == HYDROGEN
    coarse = hashed(graph.elements, is_polar)
    fine = hashed(coarse, types.coarse)
    one, other, closeness = contacts_of(graph, coordinates, fine)
    keys = {
        Family.CONTACT: coarse[one] + coarse[other],
        Family.FINE_CONTACT: fine[one] + fine[other],
    }
    return _curves(graph, one, keys, closeness)


def _curves(
    graph: Skeleton,
    atoms: np.ndarray,
    keys: dict[Family, np.ndarray],
    values: np.ndarray,
    first_terms: np.ndarray | None = None,
) -> dict[Family, Terms]:
    """Row `i` of `values` holds successive terms of the curve `keys[family][i]`, at `atoms[i]`."""
    offsets, width = rows_by_molecule(graph, atoms), values.shape[1]
    firsts = np.zeros(len(atoms), np.int64) if first_terms is None else first_terms
    return {
        family: total(width * offsets, _term_keys(curves, firsts, width), values.ravel())
        for family, curves in keys.items()
    }


@kernel
def _term_keys(curves: np.ndarray, firsts: np.ndarray, width: int) -> np.ndarray:
    keys = np.empty(len(curves) * width, np.int64)
    for row, curve in enumerate(curves):
        for term in range(width):
            keys[row * width + term] = mix(curve, firsts[row] + term)
    return keys


def _spline(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The three quadratic B-splines that are not 0 at each place, and the number of the first."""
    part, whole = np.modf(places)
    values = np.column_stack([(1 - part) ** 2 / 2, 0.5 + part * (1 - part), part**2 / 2])
    return values, whole.astype(np.int64)

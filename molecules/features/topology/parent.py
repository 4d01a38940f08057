"""A salt or solvate, read as its parent compound."""

import numpy as np

from molecules.chem.jit import kernel
from molecules.chem.structures import Structures, offsets_of
from molecules.features.topology.hashing import atom_labels, refine
from molecules.features.topology.skeleton import (
    CARBON,
    FLUORINE,
    NITROGEN,
    OXYGEN,
    SULFUR,
    Skeleton,
    batch_bonds,
    skeleton_of,
)

# Bonds of Li, Na, Mg, K and Ca to O and S, and of Na and K to N, are a way to draw ions.
_IONIC = np.zeros((256, 256), np.bool_)
_IONIC[np.ix_([3, 11, 12, 19, 20], [OXYGEN, SULFUR])] = _IONIC[[11, 19], NITROGEN] = True

# Acids and solvents that may outweigh the compound they come with, by C, O, S and F atoms.
_FORMULA_ELEMENTS = [CARBON, OXYGEN, SULFUR, FLUORINE]
_COMPANIONS = {
    "acetic": (2, 2, 0, 0),
    "benzenesulfonic": (6, 3, 1, 0),
    "citric": (6, 7, 0, 0),
    "ethanol": (2, 1, 0, 0),
    "maleic, fumaric, succinic": (4, 4, 0, 0),
    "malic": (4, 5, 0, 0),
    "methanesulfonic": (1, 3, 1, 0),
    "methanol": (1, 1, 0, 0),
    "oxalic": (2, 4, 0, 0),
    "pamoic": (23, 6, 0, 0),
    "tartaric": (4, 6, 0, 0),
    "toluenesulfonic": (7, 3, 1, 0),
    "triflic": (1, 3, 1, 3),
    "trifluoroacetic": (2, 2, 0, 3),
}


def parents(structures: Structures) -> Structures:
    """Keep each molecule's main fragment, and undo the charge that the others balanced.

    A molecule of one fragment stays as drawn. The parent of any other has implicit hydrogens.
    """
    bonds = batch_bonds(structures.atom_offsets, structures.bond_offsets, structures.bonds)
    salts = np.flatnonzero(_has_fragments(structures.atom_offsets, structures.elements, bonds))
    if len(salts) == 0:
        return structures
    rows = np.arange(structures.size)
    rows[salts] = structures.size + np.arange(len(salts))
    return Structures.concatenate([structures, _strip(structures.take(salts))]).take(rows)


def _strip(salts: Structures) -> Structures:
    salts = _ionise(salts)
    skeleton = skeleton_of(salts)
    owners = _owners(skeleton.offsets)
    bonds = np.column_stack([skeleton.origins, skeleton.neighbours, skeleton.orders])
    kept = _main_fragments(skeleton, _fragments(len(owners), bonds))
    kept |= ~np.isin(owners, owners[skeleton.elements == CARBON])  # Minerals have no parent.
    _undo_balanced_charge(skeleton, kept)

    bonds = bonds[kept[bonds[:, 0]] & (bonds[:, 0] < bonds[:, 1])]
    bond_owners = owners[bonds[:, 0]]
    atom_offsets = offsets_of(np.bincount(owners[kept], minlength=salts.size))
    bonds[:, :2] = offsets_of(kept)[bonds[:, :2]] - atom_offsets[bond_owners, None]
    return salts._replace(
        atom_offsets=atom_offsets,
        bond_offsets=offsets_of(np.bincount(bond_owners, minlength=salts.size)),
        elements=skeleton.elements[kept],
        charges=skeleton.charges[kept],
        hydrogens=skeleton.hydrogens[kept],
        coordinates=salts.coordinates[skeleton.drawn[kept]],
        bonds=bonds.astype(np.uint16),
    )


def _ionise(salts: Structures) -> Structures:
    ends = batch_bonds(salts.atom_offsets, salts.bond_offsets, salts.bonds)
    charges, covalent = salts.charges.copy(), np.ones(len(ends), np.bool_)
    for metals, others in (ends.T[[0, 1]], ends.T[[1, 0]]):
        ionic = _IONIC[salts.elements[metals], salts.elements[others]]
        np.add.at(charges, metals[ionic], ends[ionic, 2])
        np.subtract.at(charges, others[ionic], ends[ionic, 2])
        covalent &= ~ionic
    bond_offsets = offsets_of(covalent)[salts.bond_offsets]
    return salts._replace(charges=charges, bonds=salts.bonds[covalent], bond_offsets=bond_offsets)


def _main_fragments(skeleton: Skeleton, fragments: np.ndarray) -> np.ndarray:
    """The atoms of each molecule's largest organic fragment, companions being a last resort."""
    roots, fragments, sizes = np.unique(fragments, return_inverse=True, return_counts=True)
    formulas = np.column_stack(
        [np.bincount(fragments, skeleton.elements == element) for element in _FORMULA_ELEMENTS]
    )
    is_companion = (formulas[:, None] == list(_COMPANIONS.values())).all(axis=2).any(axis=1)
    is_companion &= formulas.sum(axis=1) == sizes
    hashes = np.zeros(len(roots), np.int64)
    np.add.at(hashes, fragments, _colours(skeleton))
    merits = hashes, sizes, ~is_companion, formulas[:, 0] > 0
    return np.isin(fragments, _best(_owners(skeleton.offsets)[roots], *merits))


def _undo_balanced_charge(skeleton: Skeleton, kept: np.ndarray) -> None:
    """Move protons one at a time, choosing among rival sites by their surroundings."""
    owners, charges, hydrogens = _owners(skeleton.offsets), skeleton.charges, skeleton.hydrogens
    counter_charge = np.bincount(owners, charges * ~kept)[owners]
    protons = np.sign(counter_charge).astype(np.int8)
    takes_protons = np.isin(skeleton.elements, [CARBON, NITROGEN, OXYGEN, SULFUR])
    for moved in range(int(np.abs(counter_charge).max())):
        net_charge = np.bincount(owners, charges * kept)[owners]
        unbalanced = kept & (net_charge * protons < 0) & (np.abs(counter_charge) > moved)
        able = (charges * protons < 0) & np.where(protons > 0, takes_protons, hydrogens > 0)
        sites = np.flatnonzero(unbalanced & able)
        if len(sites) == 0:
            break
        sites = sites[_best(owners[sites], _colours(skeleton, kept)[sites])]
        charges[sites] += protons[sites]
        hydrogens[sites] = hydrogens[sites] + protons[sites]


def _colours(skeleton: Skeleton, members: np.ndarray | bool = True) -> np.ndarray:
    detail = 256 * skeleton.charges.astype(np.int64) + skeleton.hydrogens
    labels = atom_labels(skeleton.elements, skeleton.pi_bonds, detail)
    return refine(skeleton, labels, np.full(len(labels), members))


def _best(groups: np.ndarray, *merits: np.ndarray) -> np.ndarray:
    """The index of each group's best member. The last merit counts most."""
    order = np.lexsort((*merits, groups))
    return order[np.diff(groups[order], append=-1) != 0]


def _owners(offsets: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


@kernel
def _has_fragments(offsets: np.ndarray, elements: np.ndarray, bonds: np.ndarray) -> np.ndarray:
    found = np.zeros(len(offsets) - 1, np.bool_)
    fragments = _fragments(len(elements), bonds)
    for bond in range(len(bonds)):
        one, other = elements[bonds[bond, 0]], elements[bonds[bond, 1]]
        if _IONIC[one, other] or _IONIC[other, one]:
            fragments[bonds[bond, 0]] = -1
    for molecule in range(len(found)):
        for atom in range(offsets[molecule], offsets[molecule + 1]):
            found[molecule] |= fragments[atom] != offsets[molecule]
    return found


@kernel
def _fragments(atoms: int, bonds: np.ndarray) -> np.ndarray:
    """For each atom, the first atom of its fragment."""
    roots = np.arange(atoms)
    for bond in range(len(bonds)):
        one, other = roots[bonds[bond, 0]], roots[bonds[bond, 1]]
        while roots[one] != one or roots[other] != other:
            one, other = roots[one], roots[other]
        root = min(one, other)
        roots[one] = roots[other] = roots[bonds[bond, 0]] = roots[bonds[bond, 1]] = root
    for atom in range(atoms):
        roots[atom] = roots[roots[atom]]
    return roots

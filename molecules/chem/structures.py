"""Many molecular graphs in a few flat arrays: what every reader makes and every feature reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MAX_ATOMS = 10_000
DATIVE = 0  # The order of a coordination bond, which uses none of its donor's valence.


class Structures(NamedTuple):
    """Molecule `i` owns atoms `atom_offsets[i]:atom_offsets[i + 1]`, and bonds likewise.

    Atoms are in the order drawn, and hydrogens may be drawn, implicit or both. Aromatic rings
    are in some Kekulé form. A record that could not be read keeps its place, with no atoms.
    """

    atom_offsets: np.ndarray  # int64, one more than there are molecules
    bond_offsets: np.ndarray  # int64, the same
    elements: np.ndarray  # uint8 atomic numbers
    charges: np.ndarray  # int8 formal charges
    hydrogens: np.ndarray  # uint8: those on each atom that are not drawn as atoms
    coordinates: np.ndarray  # float64 (atoms, 3); zero for SMILES
    bonds: np.ndarray  # uint16 (bonds, 3): two atoms, from 0 in each molecule, and the order
    is_3d: np.ndarray  # bool per molecule: the header says 3D, or some atom is off z = 0

    @property
    def size(self) -> int:
        return len(self.is_3d)

    @classmethod
    def allocate(cls, molecules: int, atoms: int, bonds: int) -> "Structures":
        """Make room for a reader to fill."""
        return cls(
            atom_offsets=np.zeros(molecules + 1, np.int64),
            bond_offsets=np.zeros(molecules + 1, np.int64),
            elements=np.empty(atoms, np.uint8),
            charges=np.empty(atoms, np.int8),
            hydrogens=np.empty(atoms, np.uint8),
            coordinates=np.empty((atoms, 3), np.float64),
            bonds=np.empty((bonds, 3), np.uint16),
            is_3d=np.zeros(molecules, np.bool_),
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Structures"]) -> "Structures":
        atom_offsets, bond_offsets, *columns = zip(*parts, strict=True)
        return cls(
            offsets_of(np.concatenate([np.diff(offsets) for offsets in atom_offsets])),
            offsets_of(np.concatenate([np.diff(offsets) for offsets in bond_offsets])),
            *map(np.concatenate, columns),
        )

    def take(self, rows: np.ndarray | Sequence[int]) -> "Structures":
        """The molecules at `rows`, in that order."""
        rows = np.asarray(rows, np.int64)
        atom_offsets, atoms = _gather(self.atom_offsets, rows)
        bond_offsets, bonds = _gather(self.bond_offsets, rows)
        return self._select(atoms, bonds)._replace(
            atom_offsets=atom_offsets, bond_offsets=bond_offsets, is_3d=self.is_3d[rows]
        )

    def one(self, row: int) -> "Structures":
        """A view of the molecule at `row`."""
        atoms, bonds = self.atom_offsets[row : row + 2], self.bond_offsets[row : row + 2]
        return self._select(slice(*atoms), slice(*bonds))._replace(
            atom_offsets=atoms - atoms[0], bond_offsets=bonds - bonds[0], is_3d=self.is_3d[[row]]
        )

    def trimmed(self) -> "Structures":
        """Drop the room that a reader did not fill."""
        return self._select(slice(self.atom_offsets[-1]), slice(self.bond_offsets[-1]))

    def _select(self, atoms: np.ndarray | slice, bonds: np.ndarray | slice) -> "Structures":
        return self._replace(
            elements=self.elements[atoms],
            charges=self.charges[atoms],
            hydrogens=self.hydrogens[atoms],
            coordinates=self.coordinates[atoms],
            bonds=self.bonds[bonds],
        )


def offsets_of(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    """Where runs of these lengths begin when laid end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def _gather(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = offsets[rows + 1] - offsets[rows]
    gathered = offsets_of(lengths)
    return gathered, np.repeat(offsets[rows] - gathered[:-1], lengths) + np.arange(gathered[-1])

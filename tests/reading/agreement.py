"""Compares what we read with what RDKit reads on its own."""

from unittest import mock

import numpy as np
from rdkit import Chem

from molecules.chem import rdkit_reader


def by_kernel_alone(block):
    """A block's structures, with those that the kernels decline left empty."""
    declined = mock.Mock(side_effect=rdkit_reader.RecordError("declined"))
    with mock.patch.multiple(rdkit_reader, read_molfile=declined, read_smiles=declined):
        return block.parse().structures


def ours(structures, row):
    """Each atom's element, charge, hydrogens and valence, and the bonded pairs.

    Valences stand in for bond orders, which differ between Kekulé forms.
    """
    own = structures.take([row])
    bonds = own.bonds.astype(int)
    valences = np.bincount(bonds[:, :2].ravel(), bonds[:, 2].repeat(2), len(own.elements))
    atoms = zip(own.elements, own.charges, own.hydrogens, valences, strict=True)
    return [tuple(map(int, atom)) for atom in atoms], {
        frozenset(pair) for pair in bonds[:, :2].tolist()
    }


def rdkits(mol):
    atoms = [
        (
            a.GetAtomicNum(),
            a.GetFormalCharge(),
            a.GetTotalNumHs(),
            a.GetTotalValence() - a.GetTotalNumHs(),
        )
        for a in mol.GetAtoms()
    ]
    return atoms, {frozenset((b.GetBeginAtomIdx(), b.GetEndAtomIdx())) for b in mol.GetBonds()}


def from_smiles(smiles):
    options = Chem.SmilesParserParams()
    options.removeHs = options.parseName = False
    return Chem.MolFromSmiles(smiles, options)


def assert_agree(structures, mols):
    """Check each molecule that was read, and return the share that was."""
    read = np.flatnonzero(np.diff(structures.atom_offsets))
    for row in read:
        assert mols[row] is not None, f"RDKit refuses row {row}"
        assert ours(structures, row) == rdkits(mols[row]), Chem.MolToSmiles(mols[row])
    return len(read) / structures.size

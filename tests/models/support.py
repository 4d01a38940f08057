"""Other drawings of one molecule, and small labelled sets whose right answers are known."""

import functools
from random import Random

import numpy as np
from rdkit import Chem

from molecules.chem.tables.block import TableBlock
from tests.support import ENERGY, in_process, sample_records, write

RESULTS = [f"{ENERGY}_{part}" for part in ("predicted", "low", "high")]

# Cages, fused and odd aromatics, charges and salts: where a choice of rings or bonds would show.
AWKWARD = [
    "C12C3C4C1C5C2C3C45",
    "C1C2CC3CC1CC(C2)C3",
    "C1CC2CCC1CC2",
    "C1CCCCCCCCCCC1",
    "c1ccc2c(c1)ccc1ccccc12",
    "c1cc2ccc3cccc4ccc(c1)c2c34",
    "c1ccc2c(c1)-c1ccccc1-2",
    "c1ccc2cccc2cc1",
    "Cc1ccccc1O",
    "CC1=C(O)C=CC=CC=C1",
    "c1ccn2cccc2c1",
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "O=C1C=CC(=O)c2ccccc12",
    "c1cc2cc3ccc(cc4ccc(cc5ccc(cc1n2)[nH]5)n4)[nH]3",
    "Cc1cccc[n+]1[O-]",
    "Cc1cccc[n+]1C.[I-]",
    "CN1CC[C@]23c4c5ccc(O)c4O[C@H]2[C@@H](O)C=C[C@H]3[C@H]1C5",
    "O=[N+]([O-])c1ccccc1CN=[N+]=[N-]",
    "[NH3+]CCCCC([NH3+])C(=O)[O-].[Cl-]",
    "[O-]C(=O)CC(O)(CC(=O)[O-])C(=O)[O-].[Na+].[Na+]",
    "CCCO.CC(C)O",
    "[2H]C([2H])([2H])O",
    "[Na+].[Cl-]",
    "[H][H]",
    "C",
]


@functools.cache
def conformers(count=None):
    return [Chem.MolFromMolBlock(record, removeHs=False) for record in sample_records(count)]


def sample_split():
    """600 records to train on, and the others. The sample's own order keeps relatives together."""
    records = sample_records()
    Random(0).shuffle(records)
    return records[:600], records[600:]


def shuffled(mol, random):
    """The same molecule with its atoms in another order, and in any of its Kekulé forms."""
    mol = Chem.RenumberAtoms(mol, random.sample(range(mol.GetNumAtoms()), mol.GetNumAtoms()))
    Chem.Kekulize(mol, clearAromaticFlags=True, canonical=False)
    return mol


def redrawn(mol, random):
    """A SMILES or molfile of the molecule, shuffled, with some of its hydrogens drawn."""
    mol = Chem.RemoveHs(mol)
    with_hydrogens = [atom for atom in range(mol.GetNumAtoms()) if random.random() < 0.5]
    mol = shuffled(Chem.AddHs(mol, onlyOnAtoms=with_hydrogens), random)
    mol.RemoveAllConformers()
    return random.choice(
        [
            lambda: Chem.MolToSmiles(mol, canonical=False, kekuleSmiles=True),
            lambda: Chem.MolToMolBlock(mol, kekulize=False),
            lambda: Chem.MolToMolBlock(mol, kekulize=False, forceV3000=True),
        ]
    )()


def moved(mol, move):
    mol = Chem.Mol(mol)
    mol.GetConformer().SetPositions(np.ascontiguousarray(move(mol.GetConformer().GetPositions())))
    return mol


def structures_of(smiles):
    molecules = TableBlock.from_smiles(smiles, "input").parse()
    assert not molecules.reasons
    return molecules.structures


def assert_alike(first, second, tolerance=1e-3):
    assert first["reason"].isna().all() and second["reason"].isna().all()
    np.testing.assert_allclose(first[RESULTS], second[RESULTS], rtol=tolerance / 10, atol=tolerance)
    assert list(first["in_domain"]) == list(second["in_domain"])


def train_on(frame, work, *flags):
    """Run all four steps on a table, and return what they printed."""
    table = write(work / "table.csv", frame.to_csv(index=False))
    return in_process("run", "--work-dir", work, "--data-sources", table, *flags)

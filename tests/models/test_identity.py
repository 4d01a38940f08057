"""The keys by which a dataset is split, and the ring sizes that they and the features rest on."""

import random

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.Scaffolds import MurckoScaffold

from molecules.features.topology.identity import scaffold_keys, structure_keys
from molecules.features.topology.rings import LARGE_RING
from molecules.features.topology.skeleton import skeleton_of
from tests.models.support import AWKWARD, conformers, shuffled, structures_of


@pytest.fixture(scope="module")
def mols():
    return [*map(Chem.RemoveHs, conformers(1000)), *map(Chem.MolFromSmiles, AWKWARD)]


def groups(keys):
    """For each key, where it first occurs."""
    first = {}
    return [first.setdefault(key, row) for row, key in enumerate(keys)]


@pytest.mark.parametrize("keys_of", [structure_keys, scaffold_keys])
def test_keys_ignore_the_drawing(mols, keys_of):
    chance = random.Random(0)
    redrawn = [Chem.MolToSmiles(shuffled(Chem.AddHs(m), chance), canonical=False) for m in mols]
    usual = keys_of(structures_of(list(map(Chem.MolToSmiles, mols))))
    assert list(keys_of(structures_of(redrawn))) == list(usual)


def test_stereoisomers_salts_and_ions_share_a_structure_key():
    alanines = [
        "C[C@H](N)C(=O)O",
        "C[C@@H](N)C(=O)O",
        "CC([NH3+])C(=O)[O-]",
        "CC([NH3+])C(=O)O.[Cl-]",
        "CC(N)C(=O)[O-].[Na+].O",
    ]
    assert groups(structure_keys(structures_of([*alanines, "NCCC(=O)O"]))) == [0] * 5 + [5]


def test_structure_keys_separate_what_canonical_smiles_do(mols):
    smiles = [Chem.MolToSmiles(mol, isomericSmiles=False) for mol in mols[:1000]]
    smiles += [
        "C1CCC2CCCCC2C1",
        "C1CCC(C1)C1CCCC1",
        "CCCCCCCCC(O)CCCCCCCCC",
        "CCCCCCCC(O)CCCCCCCCCC",
    ]
    assert groups(structure_keys(structures_of(smiles))) == groups(smiles)


def test_molecules_with_one_murcko_scaffold_share_a_scaffold_key(mols):
    smiles = list(map(Chem.MolToSmiles, mols[:1000]))
    scaffolds = [MurckoScaffold.MurckoScaffoldSmiles(own) or own for own in smiles]
    keys = scaffold_keys(structures_of(smiles))
    assert list(keys[groups(scaffolds)]) == list(keys)
    assert len(set(keys)) > 0.95 * len(set(scaffolds))


def test_ring_sizes_are_the_shortest_ways_round(mols):
    for mol in [own for own in mols if own.GetRingInfo().NumRings()][-200:]:
        skeleton = skeleton_of(structures_of([smiles := Chem.MolToSmiles(mol)]))
        for *ends, size in np.c_[skeleton.origins, skeleton.neighbours, skeleton.rings].tolist():
            cut = Chem.RWMol(Chem.MolFromSmiles(smiles))
            cut.RemoveBond(*ends)
            assert size == min(len(Chem.GetShortestPath(cut, *ends)), LARGE_RING)

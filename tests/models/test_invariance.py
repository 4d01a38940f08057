"""One molecule gets one prediction, however it is drawn."""

import random

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from scipy.stats import ortho_group

import molecules
from tests.models.support import (
    AWKWARD,
    RESULTS,
    assert_alike,
    conformers,
    moved,
    redrawn,
    shuffled,
)
from tests.support import ENERGY, in_process, sample_records, write

SEEDS = range(4)

SAME_MOLECULE = {
    "nitro": ("O=[N+]([O-])c1ccccc1", "O=N(=O)c1ccccc1"),
    "sulfoxide": ("CCS(C)=O", "CC[S+](C)[O-]"),
    "sulfone": ("CCS(C)(=O)=O", "CC[S+2](C)([O-])[O-]"),
    "phosphine oxide": ("CCP(C)(C)=O", "CC[P+](C)(C)[O-]"),
    "azide": ("CCN=[N+]=[N-]", "CC[N-][N+]#N"),
    "enantiomers": ("C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O"),
    "cis and trans": ("C/C=C/CO", r"C/C=C\CO"),
}
PARENTS = {
    "CCCC(=O)[O-].[Na+]": "CCCC(=O)O",
    "CCCC(=O)O[Na]": "CCCC(=O)O",
    "CCCC(=O)[O-].CCCC(=O)[O-].[Ca+2]": "CCCC(=O)O",
    "[O-]C(=O)c1ccc(cc1[N+](=O)[O-])C(=O)[O-].[K+].[K+]": "OC(=O)c1ccc(cc1[N+](=O)[O-])C(=O)O",
    "CCC[NH3+].[Cl-]": "CCCN",
    "CCCN.Cl.O": "CCCN",
    "CCC[NH3+].Cc1ccc(cc1)S(=O)(=O)[O-]": "CCCN",
    "c1cc[nH+]cc1.[Br-]": "c1ccncc1",
    "CC[N+](C)(C)C.[I-]": "CC[N+](C)(C)C",
    "C[N+](C)(C)CC(=O)[O-].O": "C[N+](C)(C)CC(=O)[O-]",
    "OC(=O)CC(O)(CC(=O)O)C(=O)[O-].[Na+]": "OC(=O)CC(O)(CC(=O)O)C(=O)O",
}


@pytest.mark.parametrize("seed", SEEDS)
def test_graph_ignores_atom_order_kekule_form_hydrogens_and_format(graph, seed):
    chance = random.Random(seed)
    mols = [*map(Chem.MolFromSmiles, AWKWARD * 3), *chance.sample(conformers(), 100)]
    assert_alike(graph.predict(mols), graph.predict([redrawn(mol, chance) for mol in mols]))


def test_the_drawings_do_include_both_kekule_forms():
    xylene, chance = Chem.MolFromSmiles("Cc1ccccc1C"), random.Random(0)
    between_the_methyls = Chem.MolFromSmarts("[CH3]C=C[CH3]")
    forms = {shuffled(xylene, chance).HasSubstructMatch(between_the_methyls) for _ in range(20)}
    assert forms == {True, False}


@pytest.mark.parametrize("drawings", SAME_MOLECULE.values(), ids=SAME_MOLECULE)
def test_graph_reads_these_as_one_molecule(graph, drawings):
    assert_alike(*map(graph.predict, drawings))


def test_graph_tells_isomers_and_ions_apart(graph):
    isomers = ["Cc1ccccc1O", "Cc1cccc(O)c1", "Cc1ccc(O)cc1", "Cc1ccc([O-])cc1", "COc1ccccc1"]
    assert graph.predict(isomers)[RESULTS[0]].round(3).is_unique


def test_a_salt_is_read_as_its_parent(graph):
    assert_alike(graph.predict(list(PARENTS)), graph.predict(list(PARENTS.values())))


def test_a_model_remembers_to_keep_salts(tmp_path):
    sample = write(tmp_path / "sample.sdf", sample_records(60))
    flags = "--data-sources", sample, "--label", ENERGY, "--keep-salts"
    in_process("run", "--work-dir", tmp_path, *flags)
    salt, parent = molecules.load(tmp_path).predict(["CCCN.Cl", "CCCN"])[RESULTS[0]]
    assert abs(salt - parent) > 0.01


@pytest.mark.parametrize("features", ["graph", "geometry"])
def test_batch_neighbours_do_not_matter(request, features):
    model, mols = request.getfixturevalue(features), conformers()[700:720]
    among_others = model.predict([*conformers()[:500], Chem.Mol(), *mols]).tail(len(mols))
    assert_alike(pd.concat(model.predict(mol) for mol in mols), among_others)


@pytest.mark.parametrize("seed", SEEDS)
def test_geometry_ignores_rotation_position_atom_order_and_kekule_form(geometry, seed):
    chance, turn = random.Random(seed), ortho_group.rvs(3, random_state=seed)
    mols = chance.sample(conformers(), 100)
    others = [shuffled(moved(mol, lambda xyz: xyz @ turn + [30, -7, 100]), chance) for mol in mols]
    molfiles = [Chem.MolToMolBlock(mol, kekulize=False, forceV3000=True) for mol in others]
    assert_alike(geometry.predict(mols), geometry.predict(molfiles), tolerance=0.01)


def test_geometry_sees_the_conformer_and_graph_does_not(geometry, graph):
    mols, noise = conformers()[700:720], np.random.default_rng(0)
    shaken = [moved(mol, lambda xyz: xyz + noise.normal(0, 0.05, xyz.shape)) for mol in mols]
    assert_alike(graph.predict(mols), graph.predict(shaken))
    change = geometry.predict(shaken)[RESULTS[0]] - geometry.predict(mols)[RESULTS[0]]
    assert change.abs().median() > 0.1

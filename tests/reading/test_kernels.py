"""The kernels agree with RDKit on all that they accept, and accept all that is ordinary."""

import gzip
import itertools
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from rdkit import Chem, RDConfig, RDLogger

from molecules.chem import SdfBlock, TableBlock, read_blocks
from tests.reading.agreement import assert_agree, by_kernel_alone, from_smiles
from tests.support import ROOT, SHARED, sample_records

RDLogger.DisableLog("rdApp.*")
NCI = Path(RDConfig.RDDataDir, "NCI", "first_5K.smi").read_text().split()[:3000:2]
MOLS = list(filter(None, map(Chem.MolFromSmiles, NCI)))
SYMBOLS = [
    "H",
    "Li",
    "B",
    "C",
    "N",
    "O",
    "F",
    "Na",
    "Mg",
    "Si",
    "P",
    "S",
    "Cl",
    "K",
    "Ca",
    "Zn",
    "Se",
    "Br",
    "I",
    "Fe",
]


def assert_molfiles_agree(molfiles):
    mols = [Chem.MolFromMolBlock(text, removeHs=False) for text in molfiles]
    return assert_agree(by_kernel_alone(SdfBlock.from_records(molfiles, "test")), mols)


def assert_smiles_agree(smiles):
    structures = by_kernel_alone(TableBlock.from_smiles(smiles, "test"))
    return assert_agree(structures, [from_smiles(text) for text in smiles])


@pytest.mark.parametrize("v3000", [False, True])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_2d_molfiles_with_implicit_hydrogens(v3000, newline):
    molfiles = [Chem.MolToMolBlock(mol, forceV3000=v3000) for mol in MOLS[:400]]
    assert assert_molfiles_agree([text.replace("\n", newline) for text in molfiles]) > 0.95


def test_coordinates_are_exact():
    records = sample_records(50)
    structures = by_kernel_alone(SdfBlock.from_records(records, "test"))
    mols = [Chem.MolFromMolBlock(text, removeHs=False) for text in records]
    expected = np.concatenate([mol.GetConformer().GetPositions() for mol in mols])
    assert np.array_equal(structures.coordinates, expected)
    assert structures.is_3d.all()


def test_every_element_charge_and_valence():
    molfiles = []
    for symbol, charge, bonds in itertools.product(SYMBOLS, range(-2, 4), range(8)):
        atoms = [f"1 {symbol} 0 0 0 0 CHG={charge}", *(f"{n + 2} F 0 0 0 0" for n in range(bonds))]
        table = [
            "BEGIN CTAB",
            f"COUNTS {bonds + 1} {bonds} 0 0 0",
            "BEGIN ATOM",
            *atoms,
            "END ATOM",
        ]
        if bonds:
            table += ["BEGIN BOND", *(f"{n + 1} 1 1 {n + 2}" for n in range(bonds)), "END BOND"]
        lines = "".join(f"M  V30 {line}\n" for line in [*table, "END CTAB"])
        molfiles.append(f"\n\n\n  0  0  0  0  0  0  0  0  0  0999 V3000\n{lines}M  END\n")
    assert assert_molfiles_agree(molfiles) > 0.05


def test_smiles_in_any_atom_order():
    smiles = [text for mol in MOLS for text in Chem.MolToRandomSmilesVect(mol, 2, randomSeed=1)]
    assert assert_smiles_agree(NCI + smiles) > 0.95


def test_mistyped_smiles_are_never_read_differently():
    rng = random.Random(1)
    pieces = [
        *"CNOScnos()[]=#-+/\\.123%@H:",
        "Cl",
        "[nH]",
        "[n+]",
        "[O-]",
        "(=O)",
        "[cH-]",
        "%10",
        "",
    ]
    smiles = []
    for mol in MOLS * 8:
        text = Chem.MolToSmiles(mol)
        at = rng.randrange(len(text))
        smiles.append(text[:at] + rng.choice(pieces) + text[at + rng.randrange(2) :])
    assert assert_smiles_agree(smiles) > 0.1


def test_what_the_kernels_decline_rdkit_reads_in_its_place():
    smiles = ["CCO", "[CH3]", "c1cc[se]c1", "not", "CN(=O)=O", "[Fe+2]", "N"]
    batch = TableBlock.from_smiles(smiles, "test").parse()
    assert list(batch.reasons) == [3]
    assert assert_agree(batch.structures, [from_smiles(text) for text in smiles]) == 6 / 7


@pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="the PubChem records are not here")
def test_every_pubchem_record():
    for path in sorted(SHARED.glob("data/pubchem/*/*.gz")):
        with gzip.open(path) as file:
            mols = Chem.ForwardSDMolSupplier(file, removeHs=False)
            for block in read_blocks(str(path)):
                own = [next(mols) for _ in range(len(block))]
                assert assert_agree(block.parse().structures, own) == 1


def test_no_input_makes_a_kernel_read_out_of_bounds():
    command = [sys.executable, "-m", "tests.reading.fuzz", "--rounds", "40"]
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

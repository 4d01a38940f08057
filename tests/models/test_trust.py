"""Accuracy, intervals and domain, on sample molecules that the models have not seen."""

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem import AllChem, rdMolTransforms

from tests.models.support import RESULTS, conformers, moved, sample_split
from tests.support import ENERGY, write

PREDICTED, LOW, HIGH = RESULTS


@pytest.fixture(scope="module", params=["graph", "geometry"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def unseen(model, tmp_path_factory):
    frame = model.predict(write(tmp_path_factory.mktemp("new") / "new.sdf", sample_split()[1]))
    true = frame[ENERGY].astype(float)
    return frame.assign(
        error=(frame[PREDICTED] - true).abs(),
        width=frame[HIGH] - frame[LOW],
        covered=true.between(frame[LOW], frame[HIGH]),
        in_domain=frame["in_domain"].astype(bool),
    )


def embedded(smiles):
    mol = Chem.AddHs(Chem.MolFromSmiles(smiles))
    AllChem.EmbedMolecule(mol, randomSeed=1, useRandomCoords=True)
    AllChem.MMFFOptimizeMolecule(mol)
    return mol


def test_models_beat_four_counts_by_far(model):
    figures = model.manifest.training["evaluation"][ENERGY]
    assert figures["model"]["MAE"] < 0.5 * figures["four counts"]["MAE"]


def test_intervals_cover_nine_in_ten(unseen):
    assert 0.85 < unseen["covered"].mean() < 0.95


def test_harder_molecules_get_wider_intervals(unseen):
    errors = unseen.sort_values("width")["error"]
    assert errors.tail(500).mean() > 3 * errors.head(500).mean()


def test_most_molecules_are_in_domain_and_the_rest_fare_worse(unseen):
    errors = unseen.groupby("in_domain")["error"].mean()
    assert unseen["in_domain"].mean() > 0.8
    assert errors[False] > 2 * errors[True]


@pytest.mark.parametrize(
    "smiles",
    ["CC[Sn](CC)(CC)CC", "OB(O)c1ccccc1", "C12C3C4C1C5C2C3C45", "C" * 80, "NCC(=O)" * 20 + "O"],
    ids=["tin", "boron", "cubane", "long chain", "peptide"],
)
def test_new_chemistry_and_sizes_are_out_of_domain(model, smiles):
    usual, novel = model.predict([embedded("CCOC(=O)c1ccccc1"), embedded(smiles)]).to_dict(
        "records"
    )
    assert usual["in_domain"] is True and novel["in_domain"] is False
    assert novel[HIGH] - novel[LOW] > usual[HIGH] - usual[LOW]


def test_strange_geometry_is_out_of_domain(geometry):
    usual = embedded("CCOC(=O)c1ccccc1")
    stretched, bent, drawing = Chem.Mol(usual), Chem.Mol(usual), Chem.Mol(usual)
    rdMolTransforms.SetBondLength(stretched.GetConformer(), 0, 1, 2.0)
    rdMolTransforms.SetAngleDeg(bent.GetConformer(), 0, 1, 2, 160)
    AllChem.Compute2DCoords(drawing)
    drawing.GetConformer().Set3D(True)
    in_bohr, shrunk = moved(usual, lambda xyz: 1.89 * xyz), moved(usual, lambda xyz: 0.8 * xyz)
    frame = geometry.predict([usual, stretched, bent, drawing, in_bohr, shrunk])
    assert list(frame["in_domain"]) == [True] + [False] * 5


def test_geometry_rejects_what_is_no_conformer_and_keeps_its_neighbours(geometry):
    benzene = embedded("c1ccccc1")
    axes = np.linalg.svd(np.diff(benzene.GetConformer().GetPositions(), axis=0))[2].T
    flat = moved(benzene, lambda xyz: xyz @ axes * [1, 1, 0])
    drawing = Chem.Mol(benzene)
    AllChem.Compute2DCoords(drawing)
    unplaced, in_picometres = moved(benzene, np.zeros_like), moved(benzene, lambda xyz: 100 * xyz)
    frame = geometry.predict(
        [benzene, drawing, "c1ccccc1", Chem.RemoveHs(benzene), unplaced, in_picometres, flat]
    )
    for reason, words in zip(
        frame["reason"][1:-1], ["3D", "3D", "hydrogen", "coincide", "Å"], strict=True
    ):
        assert words in reason
    assert frame[PREDICTED].iloc[-1] == pytest.approx(frame[PREDICTED].iloc[0], abs=0.05)
    assert geometry.predict(["CCO"])["reason"].notna().all()


def test_an_atom_with_too_many_bonds_is_rejected(graph):
    reasons = graph.predict(["[U]" + "(C)" * 30, "[U]" + "(C)" * 8])["reason"]
    assert "over 20 bonds" in reasons[0] and reasons.isna()[1]


def test_a_huge_molecule_gets_a_finite_answer_out_of_domain(graph):
    frame = graph.predict(["NC(Cc1ccccc1)C(=O)" * 400 + "O"])
    assert np.isfinite(frame[RESULTS].to_numpy()).all() and not frame["in_domain"][0]


def test_geometry_keeps_every_fragment(geometry):
    mol = conformers(1)[0]
    pair = Chem.CombineMols(mol, moved(mol, lambda xyz: xyz + 50))
    one, two = geometry.predict([mol, pair])[PREDICTED]
    assert abs(two - one) > 1

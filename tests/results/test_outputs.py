"""The output formats, rankings, several models at once, and `molecules.load`."""

import csv
import shutil

import apache_beam as beam
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import molecules
from molecules import inference, pubchem
from molecules.errors import MoleculesError
from tests.support import ENERGY, in_process, json_lines, sample_records, sd_record, write

PREDICTED = f"{ENERGY}_predicted"
RESULTS = [PREDICTED, f"{ENERGY}_low", f"{ENERGY}_high", "in_domain"]
TABLE = 'id,smiles,note\n007,C[C@H](N)O,"a, b"\nbad,C1,\n008,CCCCO,=1+1\n009,c1ccccc1O,-1.5\n'


@pytest.fixture
def predict(graph_model, tmp_path):
    """Predicts with the graph model, and gives the one file written."""

    def run(inputs, *flags):
        folders = ["--inputs-dir", inputs, "--outputs-dir", tmp_path / "out"]
        in_process("predict", "--model-dir", graph_model, "batch", *folders, *flags)
        [part] = (tmp_path / "out").glob("part*")
        return part

    return run


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_every_format_holds_the_same_results_beside_the_inputs_own_columns(predict, tmp_path):
    table = write(tmp_path / "a.csv", TABLE)
    expected = [
        [*result["predictions"], *result["intervals"][0], result["in_domain"]]
        for result in json_lines(predict(table).parent)
    ]
    frame = pd.read_parquet(predict(table, "--output-format", "parquet"))
    assert list(frame) == ["id", "smiles", "note", *RESULTS]
    assert frame[RESULTS].values.tolist() == expected
    assert list(frame["note"]) == ["a, b", "=1+1", "-1.5"]

    rows = csv_rows(predict(table, "--output-format", "csv"))
    assert [(row["id"], float(row[PREDICTED])) for row in rows] == [
        (id_, own[0]) for id_, own in zip(["007", "008", "009"], expected, strict=True)
    ]
    assert [row["note"] for row in rows] == ["a, b", "'=1+1", "-1.5"]

    mols = list(Chem.SDMolSupplier(predict(table, "--output-format", "sdf")))
    assert [float(mol.GetProp(PREDICTED)) for mol in mols] == [own[0] for own in expected]
    assert (Chem.MolToSmiles(mols[0]), mols[0].GetProp("note")) == ("C[C@H](N)O", "a, b")


def test_an_item_that_only_a_late_record_has_gets_its_column(predict, tmp_path):
    write(tmp_path / "in/a.sdf", [*sample_records(200), sd_record("CCO", "late", RARE="yes")])
    write(tmp_path / "in/b.smi", "CN amine")
    rows = csv_rows(predict(tmp_path / "in", "--output-format", "csv"))
    assert list(rows[0])[-4:] == RESULTS
    assert [(row["id"], row["RARE"]) for row in rows[-3:]] == [
        ("200", ""),
        ("late", "yes"),
        ("amine", ""),
    ]


def test_sdf_output_keeps_the_drawing_and_any_earlier_result(predict, tmp_path):
    record = sample_records(1)[0].replace("$$$$", f"> <{PREDICTED}>\nearlier\n\n$$$$")
    written = predict(write(tmp_path / "a.sdf", record), "--output-format", "sdf").read_text()
    assert written.startswith(record[: record.index(f"> <{PREDICTED}>")])
    assert f"> <input_{PREDICTED}>\nearlier\n" in written


def test_a_cell_cannot_forge_an_sd_record(predict, tmp_path):
    table = write(tmp_path / "a.csv", 'id,smiles,note\n$$$$,C,"x\n\n> <forged>\n1\n\n$$$$\ny"\n')
    [mol] = Chem.SDMolSupplier(predict(table, "--output-format", "sdf"))
    assert set(mol.GetPropNames()) == {"id", "smiles", "note", *RESULTS}


@pytest.mark.parametrize(("flag", "sign"), [("--top", -1), ("--bottom", 1)])
def test_only_the_best_are_kept_in_order(predict, graph_work, sample_sdf, flag, sign):
    everything = json_lines(graph_work / "predictions")
    best = sorted(everything, key=lambda result: sign * result["predictions"][0])[:7]
    rows = csv_rows(predict(sample_sdf, flag, 7, "--output-format", "csv"))
    assert [(int(row["rank"]), int(row["id"])) for row in rows] == [
        (rank, result["id"]) for rank, result in enumerate(best, 1)
    ]
    first = Chem.MolFromMolBlock(sample_records()[best[0]["id"] - 1])
    assert rows[0]["smiles"] == Chem.MolToSmiles(first)


def test_several_models_give_one_row_each(
    predict, counts_work, estimator_work, graph_work, graph_model
):
    others = ["--model-dir", counts_work, "--model-dir", estimator_work]
    results = json_lines(predict(graph_work / "data", *others).parent)
    for name, work in ((graph_model, graph_work), (counts_work,) * 2, (estimator_work,) * 2):
        together = [{"id": result["id"], **result["models"][str(name)]} for result in results]
        assert together == json_lines(work / "predictions")
    rows = csv_rows(predict(graph_work / "data", *others, "--output-format", "csv"))
    assert list(rows[0])[-3:] == ["in_domain_1", f"{PREDICTED}_2", f"{PREDICTED}_3"]


def test_load_takes_smiles_mols_and_molfiles_in_order(graph_model):
    ethanol = Chem.MolFromSmiles("OCC")
    drawn = Chem.MolFromMolBlock(sd_record("CCO"))
    frame = molecules.load(graph_model).predict(
        ["CCO", "C1", ethanol, sd_record("CCO"), None, drawn, "CN"]
    )
    assert frame["reason"].notna().tolist() == [False, True, False, False, True, False, False]
    assert frame[PREDICTED].isna().equals(frame["reason"].notna())
    assert (
        np.ptp(frame[PREDICTED][[0, 2, 3, 5]])
        < 1e-3
        < abs(frame[PREDICTED][6] - frame[PREDICTED][0])
    )


@pytest.mark.parametrize("inputs", [[], ["?"], "CCO", pd.Series(["C", "N"])])
def test_load_gives_a_row_for_each_input(graph_model, inputs):
    assert len(molecules.load(graph_model).predict(inputs)) == (
        1 if isinstance(inputs, str) else len(inputs)
    )


def test_load_takes_a_path_and_agrees_with_the_pipeline(graph_work, sample_sdf):
    frame = molecules.load(graph_work / "model").predict(str(sample_sdf))
    results = json_lines(graph_work / "predictions")
    assert frame[["id", PREDICTED]].values.tolist() == [
        [r["id"], *r["predictions"]] for r in results
    ]


def test_a_model_given_other_features_says_so(graph_model, sample_sdf, tmp_path):
    counts = pubchem.SimpleFeatureExtraction(pubchem.ParseSDF(sample_sdf))
    with pytest.raises(MoleculesError, match="takes the features 'graph', but was given 'counts'"):
        inference.run(graph_model, counts, beam.io.WriteToText(f"{tmp_path}/part"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("manifest.json", '{"format_version": 99}', "upgrade molecules"),
        ("manifest.json", "{", "damaged"),
        ("saved_model.pb", "junk", "damaged"),
    ],
)
def test_a_model_that_cannot_be_opened(counts_model, tmp_path, name, content, message):
    write(shutil.copytree(counts_model, tmp_path / "model") / name, content)
    with pytest.raises(MoleculesError, match=message):
        molecules.load(tmp_path / "model")

"""What any release stored, this one opens whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import molecules
from molecules.manifest import FORMAT_VERSION
from tests.stored.make import KINDS
from tests.support import ENERGY, in_process, json_lines

HERE = Path(__file__).parent


def stored(part):
    found = sorted(HERE.glob(f"version-*/*/{part}"))
    return [pytest.param(path, id=str(path.parent.relative_to(HERE))) for path in found]


def test_every_version_and_kind_is_stored():
    for version in range(1, FORMAT_VERSION + 1):
        assert {path.parent.name for path in HERE.glob(f"version-{version}/*/model")} == set(KINDS)


@pytest.mark.parametrize("model", stored("model"))
def test_a_stored_model_predicts_what_it_did(model, tmp_path):
    inputs = model.parents[1] / "molecules.sdf"
    in_process(
        "predict", "--model-dir", model, "batch", "--inputs-dir", inputs, "--outputs-dir", tmp_path
    )
    for got, want in zip(
        json_lines(tmp_path), json_lines(model.parent, "predictions.jsonl"), strict=True
    ):
        assert got.keys() == want.keys()
        for name in want:
            np.testing.assert_allclose(np.float64(got[name]), want[name], rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("dataset", stored("dataset"))
def test_a_stored_dataset_trains(dataset, tmp_path):
    work = shutil.copytree(dataset, tmp_path / "work")
    in_process("train", "--work-dir", work, "--train-max-steps", 20)
    sizes = json.loads((work / "dataset.json").read_text())["sizes"]
    scores = molecules.load(work).manifest.training["evaluation"][ENERGY]
    assert scores["model"]["molecules"] == sizes["eval"]

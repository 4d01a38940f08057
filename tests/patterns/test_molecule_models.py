"""The patterns give a molecule model's own numbers."""

import json

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import molecules
from molecules import inference
from tests.patterns.support import close_to, outputs_of, rows_from
from tests.support import json_lines, sd_record, write

MOLECULES = {"phenol": "Oc1ccccc1", "salt": "CC(=O)[O-].[Na+]", "molfile": sd_record("CCCCCCN")}


@pytest.fixture
def rows(tmp_path):
    texts = MOLECULES | {"broken": "C1CC", "null": None}
    lines = (json.dumps({"key": key, "mol": text}) + "\n" for key, text in texts.items())
    return ["--rows", write(tmp_path / "rows", lines), "--molecule-column", "mol"]


def expected_from(model_dir):
    model = molecules.load(model_dir)
    return {key: outputs_of(model, text)[0] for key, text in MOLECULES.items()}


@pytest.mark.parametrize("kind", ["counts", "graph", "geometry", "estimator"])
def test_tfrecords_to_pairs(kind, request):
    work = request.getfixturevalue(f"{kind}_work")
    batch = {repr(b"%d" % own.pop("id")): own for own in json_lines(work / "predictions")}
    examples = work / "eval-dataset/part*"
    pairs = rows_from("pattern2_pairs", "--model-dir", work, "--examples", examples)
    assert len(pairs) > 50
    for pair in pairs:
        assert pair["outputs"] == close_to(batch[pair["inputs"]["ID"][0]])


def test_keys_and_rejections(graph_model, rows, caplog):
    found = rows_from("pattern3_keys", "--model-dir", graph_model, *rows)
    assert {row.pop("key"): row for row in found} == expected_from(graph_model)
    assert "(id broken)" in caplog.text
    assert "(id null)" in caplog.text


def test_models_with_different_features_in_parallel(estimator_model, graph_model, rows):
    models = ["--model-dir", estimator_model, "--second-model-dir", graph_model]
    found = {row["key"]: row for row in rows_from("pattern4_parallel", *models, *rows)}
    for name, model_dir in (("first", estimator_model), ("second", graph_model)):
        assert {key: row[name][0] for key, row in found.items()} == expected_from(model_dir)


def test_a_molecule_model_feeds_another_model(estimator_model, toys, rows):
    found = rows_from("pattern4_sequence", *toys, "--model-dir", estimator_model, *rows)
    assert {row["key"]: row["first"] for row in found} == expected_from(estimator_model)
    for row in found:
        tenfold = pytest.approx(10 * row["first"]["predictions"][0], abs=1)
        assert row["second"]["predictions"] == [tenfold]


VALUES = st.one_of(
    st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1),
    st.lists(st.floats(width=32, allow_nan=False), min_size=1),
    st.lists(st.binary(), min_size=1),
)


@given(st.dictionaries(st.text("abc", min_size=1), VALUES, max_size=3))
def test_an_example_holds_exactly_its_values(values):
    features = tf.train.Example.FromString(inference.to_example(values)).features.feature
    assert {
        name: list(getattr(own, own.WhichOneof("kind")).value) for name, own in features.items()
    } == values

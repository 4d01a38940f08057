"""Each pattern's example, on the models that multiply by 5 and by 10."""

import shutil

import pytest

from tests.patterns.support import example, rows_from
from tests.support import write

INPUTS = {"a": 20, "b": 40, "c": 60, "d": 90}


def times(factor, key):
    return {"predictions": [pytest.approx(factor * INPUTS[key], rel=1e-3)]}


def test_pattern_1_gives_prediction_logs_and_metrics(toys):
    logs, metrics = example("pattern1_predict", *toys)
    assert logs.count("predict_log {") == 4
    header, row = metrics.splitlines()[-2:]
    assert (header.split()[0], row.split()[:2]) == ("inferences", ["Infer", "4"])


def test_pattern_2_gives_pairs(toys):
    expected = [{"inputs": {"x": [x]}, "outputs": times(5, key)} for key, x in INPUTS.items()]
    assert rows_from("pattern2_pairs", *toys) == expected


def test_pattern_3_carries_keys(toys):
    assert rows_from("pattern3_keys", *toys) == [{"key": key, **times(5, key)} for key in INPUTS]


def test_pattern_4_in_parallel(toys):
    rows = sorted(rows_from("pattern4_parallel", *toys), key=lambda row: row["key"])
    assert rows == [{"key": k, "first": [times(5, k)], "second": [times(10, k)]} for k in INPUTS]


def test_pattern_4_in_sequence(toys):
    expected = [{"key": k, "first": times(5, k), "second": times(50, k)} for k in INPUTS]
    assert rows_from("pattern4_sequence", *toys) == expected


def test_a_repeated_key_loses_no_answer(toys, tmp_path):
    rows = write(tmp_path / "rows", '{"key": 7, "x": 20.0}\n{"key": 7, "x": 40.0}\n')
    (joined,) = rows_from("pattern4_parallel", *toys, "--rows", rows)
    assert joined["key"] == 7
    assert sorted(joined["second"], key=lambda own: own["predictions"]) == [
        times(10, "a"),
        times(10, "b"),
    ]


def test_beams_flags_an_output_file_and_a_model_path_with_brackets(toys, tmp_path):
    model = shutil.copytree(toys[1] / "patterns/times-10", tmp_path / "model [1]")
    flags = ["--job_name", "keys", "--output", tmp_path / "out", "--model-dir", model]
    assert rows_from("pattern3_keys", *toys, *flags) == []
    assert len(next(tmp_path.glob("out-*")).read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('{"id": "a", "x": 1.0}', "no column is called key; there are id, x"),
        ('{"key": "a", "x": null}', "does not fit the model.*x .* is required"),
        ('{"key": "a", "x": "one"}', "does not fit the model.*Data types don't match"),
    ],
)
def test_rows_that_do_not_fit_are_explained(toys, tmp_path, row, message):
    with pytest.raises(SystemExit, match=message):
        example("pattern3_keys", *toys, "--rows", write(tmp_path / "rows", row))

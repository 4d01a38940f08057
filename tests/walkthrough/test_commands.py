"""The walkthrough's commands, one after another, as its text gives them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_transform as tft

from molecules.cli import pipeline
from molecules.errors import MoleculesError
from tests.support import (
    ENERGY,
    ROOT,
    in_process,
    inspected,
    json_lines,
    molecules,
    refused,
    sample_records,
    sd_record,
    write,
)

COUNTS = ["TotalC", "TotalH", "TotalO", "TotalN"]


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    """The work directory after the four scripts, and what each printed."""
    work = tmp_path_factory.mktemp("walkthrough")
    flags = ["--work-dir", work]
    steps = [
        molecules("data-extractor.py", *flags, "--data-sources", "sample", "--max-data-files", 5),
        molecules("preprocess.py", *flags),
        molecules("molecules/trainer/task.py", *flags),
    ]
    [export] = (work / "model/export/final").iterdir()
    folders = ["--inputs-dir", work / "data", "--outputs-dir", work / "predictions"]
    return work, [*steps, molecules("predict.py", "--model-dir", export, "batch", *folders)]


def examples(work, side):
    spec = tft.TFTransformOutput(str(work)).transformed_feature_spec()
    spec["ID"] = tf.io.FixedLenFeature([], tf.string)
    records = tf.data.TFRecordDataset(tf.io.gfile.glob(f"{work}/{side}-dataset/part*"))
    serialized = list(records.as_numpy_iterator())
    parsed = {
        name: column.numpy() for name, column in tf.io.parse_example(serialized, spec).items()
    }
    return parsed | {"serialized": serialized}


def test_each_step_sums_itself_up_without_noise(walked):
    _, (extract, preprocess, train, predict) = walked
    assert "not PubChem data" in extract.stdout
    assert "3,000 read = 3,000 written + 0 rejected" in preprocess.stdout
    assert "always the mean" in train.stdout
    assert "--features graph" in train.stdout
    assert "3,000 read = 3,000 written + 0 rejected" in predict.stdout
    noise = [line for done in walked[1] for line in done.stderr.splitlines() if line.strip()]
    assert [line for line in noise if "/s]" not in line and "Compiling" not in line] == []


def test_counts_are_scaled_by_the_training_side_alone(walked):
    train, evaluation = examples(walked[0], "train"), examples(walked[0], "eval")
    assert 0.17 < len(evaluation["ID"]) / 3000 < 0.23
    for name in COUNTS:
        low, high = train[name].min(), train[name].max()
        for side in (train, evaluation):
            scaled = side[name.replace("Total", "Normalized")]
            assert scaled == pytest.approx((side[name] - low) / (high - low), abs=1e-6)


def test_predictions_are_in_order_and_beat_the_mean(walked):
    work = walked[0]
    results = json_lines(work / "predictions")
    energies = np.array([record["label"] for record in inspected(work / "data")])
    assert [result["id"] for result in results] == list(range(1, 3001))
    assert set(results[0]) == {"id", "predictions"}
    errors = np.array([result["predictions"][0] for result in results]) - energies
    assert np.abs(errors).mean() < 0.7 * np.abs(energies - energies.mean()).mean()


def test_the_export_takes_raw_counts_and_serialized_examples(walked):
    work = walked[0]
    [export] = (work / "model/export/final").iterdir()
    model, data = tf.saved_model.load(export), examples(work, "eval")
    from_counts = model.signatures["predict"](**{name: tf.constant(data[name]) for name in COUNTS})
    from_examples = model.signatures["serving_default"](examples=tf.constant(data["serialized"]))
    written = {result["id"]: result["predictions"] for result in json_lines(work / "predictions")}
    expected = np.array([written[int(id_)] for id_ in data["ID"]])
    assert from_counts["predictions"].numpy() == pytest.approx(expected, abs=1e-3)
    assert from_examples["predictions"].numpy() == pytest.approx(expected, abs=1e-3)


def test_tensorboard_can_read_the_logs(walked):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    logs = EventAccumulator(str(walked[0] / "model/training")).Reload()
    losses = [tf.make_ndarray(event.tensor_proto) for event in logs.Tensors("loss")]
    assert losses[-1] < losses[0]


def test_the_estimators_export_predicts_through_the_same_script(estimator_work):
    [export] = (estimator_work / "model/export/final").iterdir()
    assert b"dnn/hiddenlayer_1" in (export / "saved_model.pb").read_bytes()
    scores = json.loads((export / "manifest.json").read_text())["training"]["evaluation"][ENERGY]
    assert scores["model"]["MAE"] < 0.8 * scores["always the mean"]["MAE"]
    assert len(json_lines(estimator_work / "predictions")) == 600
    assert list((estimator_work / "model").glob("events.out.tfevents.*"))


def test_copies_stay_on_one_side_and_the_split_repeats(counts_work, tmp_path):
    records = sample_records(600)
    write(tmp_path / "data/twice.sdf", records[::-1] + records)
    in_process("preprocess", "--work-dir", tmp_path)
    assert sorted(examples(tmp_path, "eval")["ID"]) == sorted(
        [*examples(counts_work, "eval")["ID"]] * 2
    )


def test_the_same_seed_gives_the_same_model(counts_work, tmp_path):
    work = shutil.copytree(counts_work, tmp_path / "work")

    def predictions(seed):
        in_process("train", "--work-dir", work, "--seed", seed)
        in_process("predict", "--work-dir", work, "batch", "--inputs-dir", work / "data")
        return json_lines(work / "predictions")

    assert predictions(0) == json_lines(counts_work / "predictions") != predictions(1)


def test_prediction_needs_no_label_and_survives_a_bad_neighbour(counts_model, tmp_path):
    path = write(tmp_path / "a.sdf", [sd_record("CCO", "a"), "junk\n$$$$\n", sd_record("CN", "b")])
    flags = ["batch", "--inputs-dir", path, "--outputs-dir", tmp_path / "out"]
    assert "3 read = 2 written + 1 rejected" in in_process(
        "predict", "--model-dir", counts_model, *flags
    )
    assert [result["id"] for result in json_lines(tmp_path / "out")] == ["a", "b"]
    [rejection] = json_lines(tmp_path / "out", "rejected*")
    assert (rejection["file"], rejection["id"]) == (str(path), "junk")


def test_unusable_labels_are_rejected_each_with_its_reason(tmp_path):
    bad = [sd_record("C", **{ENERGY: text}) for text in ("", "NaN", ">10", "1\n2")] + [
        sd_record("C")
    ]
    cut_off = sd_record("C", **{ENERGY: 123}).removesuffix("3\n\n$$$$\n")
    write(
        tmp_path / "data/a.sdf", [*sample_records(50), sd_record("N", **{ENERGY: 0}), *bad, cut_off]
    )
    assert "57 read = 51 written + 6 rejected" in in_process("preprocess", "--work-dir", tmp_path)
    causes = ["empty", "not a number", "bound", "conflicting", "missing", "cut off"]
    for rejection, cause in zip(json_lines(tmp_path, "rejected*"), causes, strict=True):
        assert cause in rejection["reason"]


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (
            ["C,1"],
            ["--label", "Y"],
            "no data item or column is called 'Y'. Did you mean 'y'.*smiles, y",
        ),
        (["C,1"], ["--label", "y", "--id", "code"], "called 'code'"),
        (["C,x", "?,1"], ["--label", "y"], "none of the 2 records could be used"),
        ([f"{'C' * n},{n}" for n in range(1, 9)], ["--label", "y"], "too few molecules"),
        ([f"{'C' * n},0.1" for n in range(1, 60)], ["--label", "y"], "y is constant"),
    ],
)
def test_data_that_cannot_be_learned_gets_a_plain_message(tmp_path, rows, flags, message):
    path = write(tmp_path / "a.csv", "\n".join(["smiles,y", *rows]))
    with pytest.raises(MoleculesError, match=message):
        in_process(
            "run",
            "--work-dir",
            tmp_path / "work",
            "--data-sources",
            path,
            "--features",
            "counts",
            *flags,
        )


@pytest.mark.parametrize(
    "step", [["preprocess"], ["train"], ["predict", "batch", "--inputs-dir", "."]]
)
def test_a_step_out_of_order_says_what_is_missing(tmp_path, step):
    with pytest.raises(MoleculesError, match=r"no (data|dataset|trained model) in"):
        in_process(*step, "--work-dir", tmp_path)


@pytest.mark.parametrize("at", [0, 3])
def test_beams_flags_go_before_or_after_batch(counts_work, sample_sdf, tmp_path, at):
    flags = ["batch", "--inputs-dir", sample_sdf, "--outputs-dir", tmp_path]
    flags[at:at] = ["--runner", "NoSuchRunner"]
    with pytest.raises(MoleculesError, match="NoSuchRunner"):
        in_process("predict", "--work-dir", counts_work, *flags)


def test_the_direct_runner_gives_the_same_predictions(counts_work, sample_sdf, tmp_path):
    flags = ["--inputs-dir", sample_sdf, "--outputs-dir", tmp_path, "--runner", "DirectRunner"]
    in_process("predict", "--work-dir", counts_work, "batch", *flags)
    assert json_lines(tmp_path) == json_lines(counts_work / "predictions")


def test_a_flag_that_nobody_knows_is_an_error():
    assert "--runer" in refused("preprocess.py", "--runer", "DirectRunner")


def test_the_list_of_beams_flags_is_current():
    assert pipeline.FLAGS_FILE.read_text() == pipeline.list_flags()


@pytest.mark.parametrize(
    "start", [["-m", "molecules"], ["-m", "molecules.trainer.task"], [ROOT / "predict.py"]]
)
def test_help_imports_nothing_heavy(start):
    command = [sys.executable, "-X", "importtime", *start, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "apache_beam", "tensorflow", "google.auth"}


def test_run_local_says_so_if_python_is_missing(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("run-local", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    environment = {"PATH": "/usr/bin:/bin", "PYTHON": "python2"}
    done = subprocess.run(
        [tmp_path / "run-local"], env=environment, cwd=Path("/"), capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "needs Python 3.11" in done.stderr

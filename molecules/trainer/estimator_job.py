"""The walkthrough's Estimator. Runs under TensorFlow 2.15 alone, with its job on standard input."""

import json
import sys
from types import SimpleNamespace
from typing import Any

import tensorflow as tf

ELEMENTS = "CHON"
COUNTS = [f"Total{element}" for element in ELEMENTS]
NORMALIZED = [f"Normalized{element}" for element in ELEMENTS]
WEIGHTS = "weights"


def read_dataset(job: SimpleNamespace, is_training: bool) -> tf.data.Dataset:
    spec = {name: tf.io.FixedLenFeature([], tf.float32) for name in NORMALIZED + job.label_keys}

    def parse(examples: tf.Tensor) -> tuple[dict[str, tf.Tensor], tf.Tensor]:
        features = tf.io.parse_example(examples, spec)
        labels = tf.stack([features.pop(key) for key in job.label_keys], axis=1)
        is_known = tf.math.is_finite(labels)
        return {**features, WEIGHTS: tf.cast(is_known, tf.float32)}, tf.where(is_known, labels, 0.0)

    files = tf.data.Dataset.from_tensor_slices(job.train_files if is_training else job.eval_files)
    examples = files.interleave(tf.data.TFRecordDataset, cycle_length=16)
    if is_training:
        examples = examples.shuffle(20_000, seed=job.seed).repeat()
    return examples.batch(job.batch_size if is_training else 4096).map(parse)


def serving_input(job: SimpleNamespace) -> Any:
    """Takes serialized examples or raw counts, and scales them with the tf.Transform graph."""
    examples = tf.compat.v1.placeholder(tf.string, [None], "examples")
    parsed = tf.io.parse_example(
        examples, dict.fromkeys(COUNTS, tf.io.FixedLenFeature([], tf.int64))
    )
    counts = {name: tf.compat.v1.placeholder_with_default(parsed[name], [None]) for name in COUNTS}
    no_labels = dict.fromkeys(job.label_keys, tf.zeros_like(counts[COUNTS[0]], tf.float32))
    job.transform = tf.saved_model.load(job.transform_dir)  # Must outlive this function.
    scaled = job.transform.transform_fn(counts | no_labels)
    return tf.estimator.export.ServingInputReceiver(
        {name: scaled[name] for name in NORMALIZED}, {"examples": examples}, {"counts": counts}
    )


def build_estimator(job: SimpleNamespace) -> Any:
    network = {
        "hidden_units": [128, 64],
        "feature_columns": [tf.feature_column.numeric_column(name) for name in NORMALIZED],
        "optimizer": lambda: tf.keras.optimizers.legacy.Adam(0.01),
        "config": tf.estimator.RunConfig(job.model_dir, tf_random_seed=job.seed),
    }
    labels = {"label_dimension": len(job.label_keys), "weight_column": WEIGHTS}
    if job.task == "regression":
        return tf.estimator.DNNRegressor(**network, **labels)
    # The same network, with a head that makes each output a probability.
    head = tf.estimator.RegressionHead(
        loss_fn=lambda labels, logits: tf.nn.sigmoid_cross_entropy_with_logits(labels, logits),
        inverse_link_fn=tf.sigmoid,
        **labels,
    )
    return tf.estimator.DNNEstimator(head, **network)


def train_and_export(job: SimpleNamespace) -> None:
    exporter = tf.estimator.FinalExporter("final", lambda: serving_input(job))
    tf.estimator.train_and_evaluate(
        build_estimator(job),
        tf.estimator.TrainSpec(lambda: read_dataset(job, True), max_steps=job.max_steps),
        tf.estimator.EvalSpec(lambda: read_dataset(job, False), steps=None, exporters=[exporter]),
    )


if __name__ == "__main__":
    train_and_export(SimpleNamespace(**json.load(sys.stdin)))

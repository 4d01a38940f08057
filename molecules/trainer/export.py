"""Exports a network as a SavedModel with the tf.Transform graph inside."""

from typing import Any

import keras
import tensorflow as tf

from molecules import storage, workdir
from molecules.features.counts import COUNTS, NORMALIZED
from molecules.features.featurizer import schema_of
from molecules.trainer import tensors
from molecules.trainer.dataset import Dataset


def export(dataset: Dataset, network: Any, four_counts: Any | None, folder: str) -> dict[str, str]:
    """Save `network` and the baseline that reports compare it with, and name the signatures."""
    schema = schema_of(dataset.manifest.features)
    with storage.plainly_named(dataset.work / workdir.TRANSFORM_FN) as transform_dir:
        transform = tf.saved_model.load(transform_dir)

    def normalized(inputs: tensors.Inputs) -> tensors.Inputs:
        no_labels = dict.fromkeys(dataset.label_keys, tf.zeros_like(inputs[COUNTS[0]], tf.float32))
        scaled = transform.transform_fn({name: inputs[name] for name in COUNTS} | no_labels)
        return inputs | {name: scaled[name] for name in NORMALIZED}

    def parsed(examples: tf.Tensor) -> tensors.Inputs:
        return normalized(tf.io.parse_example(examples, tensors.parsing_spec(schema)))

    archive = keras.export.ExportArchive()
    for resource in filter(None, (transform, network, four_counts)):
        archive.track(resource)
    examples = [tf.TensorSpec([None], tf.string, "examples")]
    signatures = {"examples": "serving_default", "columns": "predict"}
    archive.add_endpoint(
        signatures["examples"], lambda examples: network(parsed(examples)), examples
    )
    archive.add_endpoint(
        signatures["columns"],
        lambda columns: network(normalized(tensors.from_signature(columns, schema))),
        [tensors.signature_spec(schema)],
    )
    if four_counts:
        signatures["four_counts"] = "four_counts"
        counts = [{name: tf.TensorSpec([None], tf.int64, name) for name in COUNTS}]
        archive.add_endpoint("four_counts", lambda counts: four_counts(normalized(counts)), counts)
    archive.write_out(folder, verbose=False)
    return signatures

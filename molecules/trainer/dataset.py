"""The preprocessed dataset, as the trainer reads it."""

import logging
from collections.abc import Sequence

import pyarrow as pa
import tensorflow as tf

from molecules import manifest, storage, workdir
from molecules.errors import MoleculesError
from molecules.features import rows
from molecules.features.counts import NORMALIZED
from molecules.features.featurizer import schema_of
from molecules.pubchem import extraction
from molecules.trainer import tensors
from molecules.workdir import WorkDir

FEWEST_MOLECULES = 20
LABELS = "labels"

log = logging.getLogger(__name__)


class Dataset:
    def __init__(self, work: WorkDir) -> None:
        if not storage.is_file(work / workdir.DATASET_MANIFEST):
            raise MoleculesError(f"no dataset in {work.root}; run preprocess first")
        self.work = work
        self.manifest = manifest.read(work / workdir.DATASET_MANIFEST, manifest.DatasetManifest)
        if self.manifest.extraction != extraction.fingerprint(work):
            log.warning(
                "This dataset is from earlier data. Run preprocess to use what is in data/."
            )
        self.label_keys = [label.key for label in self.manifest.labels]
        floats = [(name, pa.float32()) for name in (*NORMALIZED, *self.label_keys)]
        self.schema = pa.schema([*schema_of(self.manifest.features), *floats, *rows.SCHEMA])

    def files(self, side: str) -> list[str]:
        return [self.work / name for name in self.manifest.shards[side]]

    def examples(self, side: str) -> tf.data.Dataset:
        """The serialized tf.Examples of "train" or "eval", in the order they were read."""
        return tf.data.TFRecordDataset(
            tf.constant(self.files(side), tf.string), buffer_size=1 << 20
        )

    def parse(self, examples: tf.Tensor, columns: Sequence[str]) -> tensors.Inputs:
        """These columns, and `labels`: a float for each label, with NaN in the gaps."""
        wanted = pa.schema(self.schema.field(name) for name in (*columns, *self.label_keys))
        parsed = tf.io.parse_example(examples, tensors.parsing_spec(wanted))
        labels = tf.stack([parsed.pop(key) for key in self.label_keys], axis=1)
        return parsed | {LABELS: labels}

    def require_learnable(self) -> None:
        for label in self.manifest.labels:
            if label.count < FEWEST_MOLECULES:
                raise MoleculesError(
                    f"too few molecules to train on: {label.count} on the training side have "
                    f"{label.name}, and it takes at least {FEWEST_MOLECULES}"
                )
            if label.deviation <= 1e-6 * abs(label.mean):
                raise MoleculesError(
                    f"nothing to learn: the label {label.name} is constant ({label.mean:g})"
                )
        if not self.manifest.sizes["eval"]:
            raise MoleculesError(
                "too few molecules: none is left to evaluate on; raise --eval-percent"
            )

"""An exported model, called on features."""

import os
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import tensorflow as tf

from molecules import manifest, storage
from molecules.errors import MoleculesError
from molecules.features.counts import COUNTS
from molecules.trainer import tensors
from molecules.trainer.fitting import Outputs

OUTPUT_NAMES = ("predictions", "intervals", "in_domain")


class ExportedModel:
    def __init__(self, model_dir: str | os.PathLike[str]) -> None:
        self.export_dir, self.manifest = manifest.read_export(model_dir)
        try:
            with storage.plainly_named(self.export_dir) as folder:
                self._saved_model = tf.saved_model.load(folder)
        except (OSError, ValueError, IndexError, tf.errors.OpError) as error:
            raise MoleculesError(f"the model in {self.export_dir} is damaged: {error}") from None

    def predict_features(self, features: pa.RecordBatch) -> Outputs:
        return self._call("columns", tensors.to_signature(features))

    def predict_examples(self, examples: Sequence[bytes] | tf.Tensor) -> Outputs:
        return self._call("examples", {"examples": tf.convert_to_tensor(examples, tf.string)})

    def predict_four_counts(self, counts: Mapping[str, np.ndarray]) -> np.ndarray | None:
        """What the walkthrough's network predicts, unless this model is that network."""
        if "four_counts" not in self.manifest.signatures:
            return None
        arguments = {name: tf.constant(np.asarray(counts[name])) for name in COUNTS}
        return self._call("four_counts", arguments)["predictions"]

    def _call(self, way_in: str, arguments: Mapping[str, tf.Tensor]) -> Outputs:
        outputs = self._saved_model.signatures[self.manifest.signatures[way_in]](**arguments)
        return {name: outputs[name].numpy() for name in OUTPUT_NAMES if name in outputs}

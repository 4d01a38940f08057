"""Inference in the pipeline's own process, by tfx-bsl."""

import os
import re
from collections.abc import Sequence
from typing import Any

import apache_beam as beam
import tensorflow as tf
from tfx_bsl.public.beam import RunInference
from tfx_bsl.public.proto import model_spec_pb2

from molecules import manifest, storage
from molecules.errors import MoleculesError
from molecules.inference import saved_models

_COMPLAINT = re.compile(r"(Name|Key|Feature): .*")  # Amid TensorFlow's own stack trace.


class Infer(beam.PTransform):
    """Examples to `PredictionLog`s, or `(key, example)` to `(key, PredictionLog)`.

    `model_dir` is a molecule model, as `--model-dir` takes it, or any SavedModel whose default
    signature takes serialized examples. The model never sees a key.
    """

    def __init__(self, model_dir: str | os.PathLike[str]) -> None:
        super().__init__()
        self._path, self._signature = storage.absolute(model_dir), "serving_default"
        if not saved_models.is_plain(self._path):
            self._path, model = manifest.read_export(model_dir)
            self._signature = model.signatures["examples"]

    def expand(self, examples: beam.PCollection) -> beam.PCollection:
        model = model_spec_pb2.SavedModelSpec(
            model_path=self._path, signature_name=[self._signature]
        )
        spec = model_spec_pb2.InferenceSpecType(saved_model_spec=model)
        return examples | RunInference(spec, _Session)


class _Session:
    """The session that tfx-bsl would load, with plain errors and from a path with brackets too."""

    def __init__(self, path: str, tags: Sequence[str]) -> None:
        self._path, self._session = path, tf.compat.v1.Session(graph=tf.Graph())
        with storage.plainly_named(path) as folder:
            tf.compat.v1.saved_model.loader.load(self._session, tags, folder)

    def run(self, fetches: Any, feed_dict: Any) -> Any:
        try:
            return self._session.run(fetches, feed_dict)
        except tf.errors.InvalidArgumentError as error:
            why = _COMPLAINT.search(error.message)
            raise MoleculesError(
                f"an example does not fit the model in {self._path}: {why[0] if why else error}"
            ) from None

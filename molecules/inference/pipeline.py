"""The prediction pipeline, which is the same for batch and stream but for its source and sink."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import apache_beam as beam
import orjson
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.utils import shared

from molecules import manifest
from molecules.features.featurizer import FeatureBatch
from molecules.features.rows import ID
from molecules.inference.results import PredictionBatch
from molecules.pubchem import runner
from molecules.pubchem.batching import BatchFn, explodes, or_elements, report

ModelDirs = str | os.PathLike[str] | Sequence[str]


@explodes(PredictionBatch)
def prediction_dicts(batch: PredictionBatch) -> Iterator[dict[str, Any]]:
    report(batch.molecules.rejections())
    return iter(batch.results())


class Predict(BatchFn):
    """Gives `{"id": ..., "predictions": [...]}` for each molecule's features.

    `id_key` is the feature that identifies a molecule. A model is loaded once in each process.
    """

    def __init__(self, model_dir: ModelDirs, id_key: str = ID) -> None:
        folders = [model_dir] if isinstance(model_dir, str | os.PathLike) else model_dir
        # Found now, so that every worker loads the same export even if a newer one appears.
        self._exports = {os.fspath(folder): manifest.find_export(folder) for folder in folders}
        self._id_key = id_key
        self._shared = shared.Shared()

    def setup(self) -> None:
        from molecules.inference.model import Model

        self._model: Model = self._shared.acquire(lambda: Model(self._exports))

    @or_elements
    def process_batch(self, features: FeatureBatch) -> Iterator[PredictionBatch]:
        if self._id_key != ID:  # Any other names a data item or column.
            features = replace(
                features, molecules=replace(features.molecules, id_name=self._id_key)
            )
        yield self._model.predict_features(features)

    def process(self, features: dict) -> Iterator[dict]:
        yield from self._model.predict_dicts([features], [features[self._id_key]])


class BatchSink(beam.PTransform):
    """A sink that takes whole batches, rejections included, in place of lines of JSON."""


def run(
    model_dir: ModelDirs,
    feature_extraction: beam.PTransform,
    sink: beam.PTransform,
    beam_options: PipelineOptions | None = None,
) -> None:
    """Predict each molecule that `feature_extraction` gives, and send `sink` a line of JSON."""
    with runner.pipeline(beam_options) as pipeline:
        predictions = (
            pipeline
            | "Feature extraction" >> feature_extraction
            | "Predict" >> beam.ParDo(Predict(model_dir, ID))
        )
        if not isinstance(sink, BatchSink):
            as_bytes = isinstance(sink, beam.io.WriteToPubSub)
            predictions |= "Format as JSON" >> beam.Map(_format_as_json, as_bytes)
        predictions | "Write predictions" >> sink


def _format_as_json(result: dict, as_bytes: bool) -> str | bytes:
    line = orjson.dumps(result)
    return line if as_bytes else line.decode()

"""The batch prediction step: molecule files in, a folder of predictions out."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from molecules import manifest, progress, storage
from molecules.accounting import Tally
from molecules.errors import MoleculesError
from molecules.features.labels import NO_LABELS
from molecules.inference.batch.ranking import Best, Ranking
from molecules.inference.batch.sinks import SINKS
from molecules.inference.pipeline import BatchSink, run
from molecules.inference.results import PredictionBatch
from molecules.pubchem import shards
from molecules.pubchem.pipeline import SimpleFeatureExtraction
from molecules.pubchem.shards import Receipt, Shard
from molecules.pubchem.source import ParseSDF
from molecules.storage.publication import Publication, publishing

_PART = "part"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Output:
    folder: str
    format: str = "jsonl"
    id_name: str | None = None
    ranking: Ranking | None = None


def predict_files(
    model_dirs: Sequence[str],
    source: ParseSDF,
    output: Output,
    options: PipelineOptions | None = None,
) -> Tally:
    choices = [manifest.read_export(folder)[1].features for folder in model_dirs]
    features = SimpleFeatureExtraction(source, choices, NO_LABELS, output.id_name)
    with publishing(output.folder, "predict") as publication:
        _check_folder(publication, source.files)
        with progress.showing("Predicting", "molecules"):
            run(model_dirs, features, WritePredictions(publication.staging, output), options)
        receipt = shards.load_receipt(publication.staging)
        receipt.tally.require_results()
        publication.commit(
            receipt.named(_PART, _PART, f".{output.format}") | receipt.named_rejections()
        )
    return receipt.tally


class WritePredictions(BatchSink):
    def __init__(self, staging: str, output: Output) -> None:
        super().__init__()
        self._staging, self._output = staging, output

    def expand(self, predictions: beam.PCollection) -> beam.PCollection:
        receipts = predictions | "Write" >> beam.ParDo(_WriteBatches(self._staging, self._output))
        if self._output.ranking:
            best = (
                predictions
                | "Rank" >> Best(self._output.ranking)
                | "Write the best" >> beam.Map(_write_best, self._staging, self._output.format)
            )
            receipts = (receipts, best) | beam.Flatten()
        return receipts | "Account" >> shards.SaveReceipt(self._staging)


class _WriteBatches(shards.WriteShards):
    """Writes the rejections, and the predictions too unless only the best are wanted."""

    def __init__(self, staging: str, output: Output) -> None:
        super().__init__(staging)
        self._output = output

    def open(self, kind: str, path: str) -> shards.Sink | BinaryIO:
        return SINKS[self._output.format](path) if kind == _PART else super().open(kind, path)

    @beam.DoFn.yields_elements
    def process_batch(self, batch: PredictionBatch) -> Iterator[Receipt]:
        predicted = len(next(iter(batch.by_model.values())).outputs["predictions"])
        if predicted and not self._output.ranking:
            self.write(_PART, batch, shards.portion_of(batch.molecules))
        self.account_for(batch.molecules, predicted)
        yield from self.receipt_if_full(len(batch))


def _write_best(best: list[PredictionBatch], staging: str, output_format: str) -> Receipt:
    if not best:
        return Receipt()
    sink = SINKS[output_format](path := f"{staging}/best")
    for prediction in best:
        sink.write(prediction)
    sink.close()
    return Receipt([Shard((), _PART, path)])


def _check_folder(publication: Publication, inputs: Sequence[str]) -> None:
    published = {f"{publication.folder}/{name}" for name in publication.published()}
    for file in inputs:
        if f"{publication.folder}/{os.path.basename(file)}" in published and storage.same_place(
            os.path.dirname(file), publication.folder
        ):
            raise MoleculesError(
                f"the input {file} would be replaced; choose another --outputs-dir"
            )
    for path in set(storage.children(publication.folder)) - published:
        if os.path.basename(path).startswith((_PART, shards.REJECTED)):
            log.warning("%s is named like an output but is not one; it stays", path)

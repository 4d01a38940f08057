"""The streaming predictor as a Beam pipeline, for Dataflow."""

from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions, TestOptions
from apache_beam.utils import shared

from molecules import manifest
from molecules.inference.streaming.answers import answer
from molecules.inference.streaming.broker import REQUEST_BYTES, REQUEST_MESSAGES, Broker, Route
from molecules.pubchem import runner

_REJECTIONS = "rejections"
_PATIENCE_SECONDS = 60
_predicted = beam.metrics.Metrics.counter("molecules", "predicted")
_rejected = beam.metrics.Metrics.counter("molecules", "rejected")


def run_stream(model_dirs: Sequence[str], route: Route, options: PipelineOptions) -> None:
    options.view_as(StandardOptions).streaming = True
    with runner.pipeline(options) as pipeline:
        if not options.view_as(TestOptions).dry_run:
            Broker(_PATIENCE_SECONDS).create(*route)
        answers = (
            pipeline
            | "Read molecules"
            >> beam.io.ReadFromPubSub(subscription=route.inputs.subscription, with_attributes=True)
            # Batches never span bundles, so a lone message does not wait for company.
            | "Batch" >> beam.BatchElements(REQUEST_BYTES, REQUEST_BYTES, element_size_fn=_weight)
            | "Predict" >> beam.ParDo(_Answer(model_dirs)).with_outputs(_REJECTIONS, main="results")
        )
        answers.results | "Write predictions" >> beam.io.WriteToPubSub(route.outputs.path)
        answers[_REJECTIONS] | "Write rejections" >> beam.io.WriteToPubSub(route.rejections.path)


def _weight(message: beam.io.PubsubMessage) -> int:
    return max(len(message.data), REQUEST_BYTES // REQUEST_MESSAGES)


class _Answer(beam.DoFn):
    def __init__(self, model_dirs: Sequence[str]) -> None:
        self._exports = {folder: manifest.find_export(folder) for folder in model_dirs}
        self._shared = shared.Shared()

    def setup(self) -> None:
        from molecules.inference.model import Model

        self._model: Model = self._shared.acquire(lambda: Model(self._exports))

    def process(self, messages: Sequence[beam.io.PubsubMessage]) -> Iterator[Any]:
        for answers in answer(self._model, messages):
            _predicted.inc(len(answers.predictions))
            _rejected.inc(len(answers.rejections))
            yield from answers.predictions
            yield from (beam.pvalue.TaggedOutput(_REJECTIONS, text) for text in answers.rejections)

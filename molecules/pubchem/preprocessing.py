"""The preprocessing step: molecule files in, TFRecords and a `transform_fn` out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
import pyarrow as pa
import tensorflow as tf
import tensorflow_transform as tft
import tensorflow_transform.beam as tft_beam
from apache_beam.options.pipeline_options import PipelineOptions
from tfx_bsl.tfxio import tensor_representation_util
from tfx_bsl.tfxio.tensor_adapter import TensorAdapterConfig

from molecules import manifest, progress, storage, workdir
from molecules.errors import MoleculesError
from molecules.features import rows
from molecules.features.featurizer import choose_features, schema_of
from molecules.features.labels import Labels
from molecules.features.split import Split
from molecules.manifest import DatasetManifest, FeatureChoice, LabelSummary
from molecules.pubchem import dataset_files as files
from molecules.pubchem import extraction, runner
from molecules.pubchem.pipeline import SimpleFeatureExtraction
from molecules.pubchem.scaling import feature_spec_for, normalize_inputs
from molecules.pubchem.shards import Receipt, SaveReceipt, Shard, load_receipt
from molecules.pubchem.source import ParseSDF
from molecules.pubchem.validation import ValidateInputData
from molecules.storage.publication import Publication, publishing
from molecules.workdir import WorkDir


@dataclass(frozen=True)
class Recipe:
    """What to make a dataset of."""

    features: FeatureChoice = field(default_factory=choose_features)
    labels: Labels = field(default_factory=Labels)
    split: Split = field(default_factory=Split)
    id_name: str | None = None

    @property
    def schema(self) -> pa.Schema:
        labels = [(key, pa.float32()) for key in self.labels.keys]
        return pa.schema([*schema_of(self.features), *labels, *rows.SCHEMA])


def preprocess(
    work: WorkDir, source: ParseSDF, recipe: Recipe, options: PipelineOptions | None = None
) -> DatasetManifest:
    with (
        publishing(work.root, "preprocess") as publication,
        storage.plainly_named(publication.staging) as scratch,
    ):
        with progress.showing("Reading", "molecules"), runner.pipeline(options) as pipeline:
            pipeline | _Preprocess(source, recipe, publication.staging, scratch)
        return _publish(publication, recipe)


class _Preprocess(beam.PTransform):
    def __init__(self, source: ParseSDF, recipe: Recipe, staging: str, scratch: str) -> None:
        super().__init__("Preprocess")
        self._source, self._recipe = source, recipe
        self._staging, self._scratch = staging, scratch
        self._feature_spec = feature_spec_for(recipe.labels.keys)

    def expand(self, pipeline: Any) -> beam.PCollection:
        recipe = self._recipe
        spooled = (
            pipeline
            | "Feature extraction"
            >> SimpleFeatureExtraction(
                self._source, [recipe.features], recipe.labels, recipe.id_name
            )
            | "Validate inputs"
            >> beam.ParDo(ValidateInputData(self._feature_spec, recipe.labels.keys))
            | "Split dataset"
            >> beam.ParDo(files.SplitAndSpool(self._staging, recipe.split, recipe.schema))
        )
        shards = {
            side: spooled
            | f"List {side} files" >> beam.FlatMap(_shards_of, kind)
            | f"Share out {side} files" >> beam.Reshuffle()
            for side, kind in files.RAW.items()
        }
        transform_fn = self._analyze(shards[files.TRAIN])
        transform_fn | "Write transformFn" >> tft_beam.WriteTransformFn(self._scratch)
        written = [self._transform(side, own, transform_fn) for side, own in shards.items()]
        return (spooled, *written) | beam.Flatten() | "Account" >> SaveReceipt(self._staging)

    def _analyze(self, train_shards: beam.PCollection) -> Any:
        """Find the range of each count, on the training side only."""
        schema = pa.schema(self._recipe.schema.field(name) for name in self._feature_spec)
        batches = train_shards | "Read counts" >> beam.FlatMap(
            files.read_spooled, sorted(schema.names)
        )
        with tft_beam.Context(temp_dir=f"{self._scratch}/tft"):
            return (batches, self._adapter(schema)) | "Analyze" >> tft_beam.AnalyzeDataset(_scale)

    def _transform(
        self, side: str, shards: beam.PCollection, transform_fn: Any
    ) -> beam.PCollection:
        schema = self._recipe.schema.append(files.ORDER)
        # Waiting for the transform_fn here keeps file names in memory, and not their content.
        batches = shards | f"Read {side} dataset" >> beam.FlatMap(
            lambda shard, _: files.read_spooled(shard, sorted(schema.names)),
            beam.pvalue.AsSingleton(transform_fn[0]),
        )
        bystanders = set(schema.names) - set(self._feature_spec)
        with tft_beam.Context(temp_dir=f"{self._scratch}/tft", passthrough_keys=bystanders):
            scaled, _ = ((batches, self._adapter(schema)), transform_fn) | (
                f"Scale {side} dataset" >> tft_beam.TransformDataset(output_record_batches=True)
            )
        return (
            scaled
            | f"Take {side} batches" >> beam.Keys()
            | f"Write {side} dataset" >> beam.ParDo(files.WriteExamples(self._staging, side))
        )

    def _adapter(self, schema: pa.Schema) -> TensorAdapterConfig:
        metadata = tft.DatasetMetadata.from_feature_spec(self._feature_spec)
        tensors = tensor_representation_util.InferTensorRepresentationsFromSchema(metadata.schema)
        return TensorAdapterConfig(files.as_lists(schema), tensors)


def _scale(inputs: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    """Keep the raw counts too, so that every example is also valid input to the exported model."""
    return {**inputs, **normalize_inputs(inputs)}


def _shards_of(receipt: Receipt, kind: str) -> list[Shard]:
    return [shard for shard in receipt.shards if shard.kind == kind]


def _publish(publication: Publication, recipe: Recipe) -> DatasetManifest:
    receipt = load_receipt(publication.staging)
    receipt.tally.require_results()
    sizes = {side: int(receipt.sums.get(side, 0)) for side in workdir.DATASETS}
    if not sizes[files.TRAIN]:
        raise MoleculesError(
            f"too few molecules: none of {receipt.tally.written} is left to train on"
        )
    shards = {side: receipt.named(side, f"{name}/part") for side, name in workdir.DATASETS.items()}
    dataset = DatasetManifest(
        features=recipe.features,
        labels=_summarize(recipe.labels, receipt.sums),
        task=recipe.labels.task,
        split=recipe.split.by,
        eval_percent=recipe.split.eval_percent,
        sizes=sizes,
        shards={side: list(names) for side, names in shards.items()},
        tally=receipt.tally,
        extraction=extraction.fingerprint(WorkDir(publication.folder)),
    )
    manifest.write(staged := f"{publication.staging}/{workdir.DATASET_MANIFEST}", dataset)
    publication.commit(
        shards[files.TRAIN]
        | shards[files.EVAL]
        | receipt.named_rejections()
        | publication.staged_below(workdir.TRANSFORM_FN)
        | publication.staged_below(tft.TFTransformOutput.TRANSFORMED_METADATA_DIR)
        | {workdir.DATASET_MANIFEST: staged}
    )
    return dataset


def _summarize(labels: Labels, sums: Mapping[str, float]) -> list[LabelSummary]:
    summaries = []
    for name, key in zip(labels.names, labels.keys, strict=True):
        count, total, squares = (sums[f"{key}^{power}"] for power in range(3))
        mean, mean_square = total / max(count, 1), squares / max(count, 1)
        deviation = math.sqrt(max(mean_square - mean**2, 0))
        summaries.append(LabelSummary(name, key, int(count), mean, deviation))
    return summaries

"""The element-wise steps that preprocessing and prediction share.

Each DoFn wraps one pure function. `process_batch` is what the scripts run. `process` takes the
single dict that a user's own transform hands it, and treats it as a batch of one.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import apache_beam as beam

from molecules.chem import sections
from molecules.chem.batch import Block, MoleculeBatch
from molecules.chem.formats import read_text
from molecules.features.featurizer import FeatureBatch, choose_features, featurize
from molecules.features.labels import Labels
from molecules.features.rows import ID
from molecules.manifest import FeatureChoice
from molecules.pubchem.batching import BatchFn, explodes, or_elements, report
from molecules.pubchem.source import ParseSDF

PUBCHEM_LABELS = Labels()

# A feature set by name, or exactly as one or more models' manifests give it.
Features = str | Sequence[FeatureChoice]


@explodes(MoleculeBatch)
def molecule_dicts(molecules: MoleculeBatch) -> Iterator[dict[str, Any]]:
    report(molecules.rejections())
    return sections.molecule_dicts(molecules)


@explodes(FeatureBatch)
def feature_dicts(batch: FeatureBatch) -> Iterator[dict[str, Any]]:
    report(batch.molecules.rejections())
    tables = [table.to_pylist() for table in batch.features.values()]
    for row in batch.molecules.accepted_rows().tolist():
        labels = zip(batch.label_keys, batch.labels[row].tolist(), strict=True)
        yield {
            ID: batch.molecules.ids[row],
            **{name: value for table in tables for name, value in table[row].items()},
            **{key: value for key, value in labels if not math.isnan(value)},
        }


class FormatMolecule(BatchFn):
    """Parses a record or molfile text into `{"atoms": [...], "bonds": [...], "<ITEM>": [...]}`."""

    def process_batch(self, records: Block) -> Iterator[MoleculeBatch]:
        yield records.parse()

    def process(self, record: dict | str | bytes) -> Iterator[dict]:
        if isinstance(record, dict):
            block = sections.block_from_dict(record)
        else:
            block = read_text(record, "input")
        yield from molecule_dicts(block.parse())


class CountAtoms(BatchFn):
    """Gives `{"ID", "TotalC", "TotalH", "TotalO", "TotalN", "Energy"}`, and any further features.

    A molecule without a label has no `Energy`, and can still be predicted.
    """

    def __init__(
        self,
        features: Features = "counts",
        labels: Labels = PUBCHEM_LABELS,
        id_name: str | None = None,
    ) -> None:
        self._choices = [choose_features(features)] if isinstance(features, str) else features
        self._labels, self._id_name = labels, id_name

    @or_elements
    def process_batch(self, molecules: MoleculeBatch) -> Iterator[FeatureBatch]:
        yield featurize(replace(molecules, id_name=self._id_name), self._choices, self._labels)

    def process(self, molecule: dict) -> Iterator[dict]:
        [features] = self.process_batch(sections.block_from_dict(molecule).parse())
        yield from feature_dicts(features)


class SimpleFeatureExtraction(beam.PTransform):
    """Everything that needs only one molecule at a time. The rest is tf.Transform's.

    `source` is `ParseSDF(pattern)`, bare or in `beam.io.Read`, or a transform that yields
    molfile text.
    """

    def __init__(
        self,
        source: ParseSDF | beam.PTransform,
        features: Features = "counts",
        labels: Labels = PUBCHEM_LABELS,
        id_name: str | None = None,
    ) -> None:
        super().__init__()
        is_wrapped = isinstance(source, beam.io.Read) and isinstance(source.source, ParseSDF)
        self.source = source.source if is_wrapped else source
        self._count = CountAtoms(features, labels, id_name)

    def expand(self, pipeline: Any) -> beam.PCollection:
        return (
            pipeline
            | "Read raw molecules" >> self.source
            | "Format molecule" >> beam.ParDo(FormatMolecule())
            | "Count atoms" >> beam.ParDo(self._count)
        )

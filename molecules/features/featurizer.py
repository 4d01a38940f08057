"""From a batch of molecules to a batch of features, for training and prediction alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from molecules.chem.batch import MoleculeBatch
from molecules.chem.structures import Structures
from molecules.errors import MoleculesError
from molecules.features.counts import COUNTS, count_atoms
from molecules.features.labels import NO_LABELS, Labels
from molecules.features.sets import FEATURE_SETS, FeatureSet
from molecules.features.topology.parent import parents
from molecules.manifest import FeatureChoice


@dataclass(frozen=True, eq=False)
class FeatureBatch:
    """A row for each record. Those of rejected records hold nothing of meaning."""

    molecules: MoleculeBatch
    features: Mapping[FeatureChoice, pa.RecordBatch]  # Several, when several models share a pass.
    label_keys: list[str]
    labels: np.ndarray  # (records, labels), with NaN in the gaps
    unlabelled: Mapping[int, str]

    def __len__(self) -> int:
        return len(self.molecules)


def choose_features(name: str = "counts", keep_salts: bool = False) -> FeatureChoice:
    if name not in FEATURE_SETS:
        raise MoleculesError(f"no feature set {name!r}; there are {', '.join(FEATURE_SETS)}")
    feature_set = FEATURE_SETS[name]
    return FeatureChoice(name, feature_set.version, keep_salts or not feature_set.reads_parents)


def feature_set_of(choice: FeatureChoice) -> FeatureSet:
    feature_set = FEATURE_SETS.get(choice.name)
    if feature_set is None or feature_set.version != choice.version:
        raise MoleculesError(
            f"this release does not have version {choice.version} of the features "
            f"{choice.name!r}; upgrade molecules"
        )
    return feature_set


def schema_of(choice: FeatureChoice) -> pa.Schema:
    return pa.schema([*((name, pa.int64()) for name in COUNTS), *feature_set_of(choice).schema])


def featurize(
    molecules: MoleculeBatch, choices: Iterable[FeatureChoice], labels: Labels = NO_LABELS
) -> FeatureBatch:
    features = {}
    for choice in dict.fromkeys(choices):
        features[choice], reasons = _compute(molecules.structures, choice)
        molecules = molecules.rejecting(reasons)
    return FeatureBatch(molecules, features, labels.keys, *labels.read(molecules.records))


def _compute(
    structures: Structures, choice: FeatureChoice
) -> tuple[pa.RecordBatch, dict[int, str]]:
    # The counts are of the record as drawn, so that they mean the same in every dataset.
    counts = count_atoms(structures)
    read_as = structures if choice.keep_salts else parents(structures)
    columns, reasons = feature_set_of(choice).compute(read_as)
    return pa.RecordBatch.from_pydict({**counts, **columns}, schema_of(choice)), reasons

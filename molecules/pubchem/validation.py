"""Checks features against the schema before TensorFlow sees them."""

import numbers
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from molecules.chem.batch import Rejection
from molecules.errors import MoleculesError
from molecules.features.featurizer import FeatureBatch
from molecules.pubchem.batching import BatchFn, or_elements, report
from molecules.pubchem.pipeline import ID, PUBCHEM_LABELS


class ValidateInputData(BatchFn):
    """Passes on the elements that match `feature_spec`.

    A molecule without any label is rejected. A missing feature is a fault in the pipeline and
    not in the data, so it stops the job.
    """

    def __init__(
        self, feature_spec: Mapping[str, Any], labels: Sequence[str] = tuple(PUBCHEM_LABELS.keys)
    ) -> None:
        self._labels = [key for key in labels if key in feature_spec]
        self._features = [key for key in feature_spec if key not in labels]
        self._scalars = {
            key: numbers.Integral if spec.dtype.is_integer else numbers.Real
            for key, spec in feature_spec.items()
            if getattr(spec, "shape", None) in ([], ()) and spec.dtype.is_numeric
        }

    @or_elements
    def process_batch(self, batch: FeatureBatch) -> Iterator[FeatureBatch]:
        columns = [name for table in batch.features.values() for name in table.schema.names]
        self._require_features([ID, *columns, *batch.label_keys])
        unlabelled = batch.unlabelled if self._labels else {}
        yield replace(batch, molecules=batch.molecules.rejecting(unlabelled))

    def process(self, element: dict) -> Iterator[dict]:
        if not isinstance(element, dict):
            raise MoleculesError(f"expected a dict of features, not {type(element).__name__}")
        self._require_features(list(element))
        for key, kind in self._scalars.items():
            if not isinstance(element.get(key, 0), kind):
                raise MoleculesError(
                    f"{key} is {element[key]!r}, which feature_spec does not allow"
                )
        if self._labels and not any(key in element for key in self._labels):
            report([Rejection("input", 1, element.get(ID, ""), "it has no label")])
        else:
            yield element

    def _require_features(self, present: Sequence[str]) -> None:
        if missing := [key for key in self._features if key not in present]:
            raise MoleculesError(
                f"feature_spec has {missing}, but the elements have only {present}"
            )

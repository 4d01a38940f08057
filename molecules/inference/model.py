"""Predictions from one or more trained models, without Beam."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from molecules.chem.batch import Block
from molecules.errors import MoleculesError
from molecules.features.featurizer import FeatureBatch, feature_set_of, featurize, schema_of
from molecules.inference.results import ModelResult, PredictionBatch, format_results
from molecules.manifest import FeatureChoice, ModelManifest
from molecules.trainer.exported import ExportedModel

if TYPE_CHECKING:
    import pandas as pd


class Model:
    """One export or several, which then share a pass over the molecules."""

    def __init__(self, model_dirs: Mapping[str, str]) -> None:
        """`model_dirs` has the name that each model goes by in results, and its folder."""
        self.exports = {name: ExportedModel(folder) for name, folder in model_dirs.items()}
        self.choices = [export.manifest.features for export in self.exports.values()]
        for choice in self.choices:
            feature_set_of(choice)

    @property
    def manifest(self) -> ModelManifest:
        """The first model's."""
        return next(iter(self.exports.values())).manifest

    def predict(
        self, inputs: Any, *, id_name: str | None = None, smiles_column: str | None = None
    ) -> "pd.DataFrame":
        """Predict SMILES, molfile texts or RDKit molecules, or the molecules in a file or folder.

        The frame has a row for each, in order. Where there is no result, `reason` says why.
        """
        from molecules.inference import notebook

        blocks = notebook.blocks_of(inputs, id_name, smiles_column)
        return notebook.frame_of(self.predict_block(block, id_name) for block in blocks)

    def predict_block(self, records: Block, id_name: str | None = None) -> PredictionBatch:
        return self.predict_features(featurize(records.parse(id_name), self.choices))

    def predict_features(self, batch: FeatureBatch) -> PredictionBatch:
        molecules, rows = batch.molecules, batch.molecules.accepted_rows()
        by_model = {}
        for name, export in self.exports.items():
            features = batch.features.get(export.manifest.features)
            if features is None:
                raise _wrong_features(name, export.manifest.features, list(batch.features))
            outputs = export.predict_features(
                features.take(rows) if molecules.reasons else features
            )
            by_model[name] = ModelResult([label.name for label in export.manifest.labels], outputs)
        is_finite = np.all(
            [np.isfinite(own.outputs["predictions"]).all(axis=1) for own in by_model.values()],
            axis=0,
        )
        if is_finite.all():
            return PredictionBatch(molecules, by_model)
        reasons = dict.fromkeys(rows[~is_finite].tolist(), "the model gives no finite result")
        return PredictionBatch(
            molecules.rejecting(reasons),
            {name: own.take(is_finite) for name, own in by_model.items()},
        )

    def predict_dicts(self, features: Sequence[dict], ids: Sequence[Any]) -> list[dict[str, Any]]:
        """Predict from features that are already computed, such as the four counts."""
        by_model = {}
        for name, export in self.exports.items():
            schema = schema_of(export.manifest.features)
            if not all(column in own for own in features for column in schema.names):
                raise _wrong_features(name, export.manifest.features, [])
            by_model[name] = export.predict_features(
                pa.RecordBatch.from_pylist(list(features), schema)
            )
        return format_results({"id": list(ids)}, by_model)


def _wrong_features(model: str, own: FeatureChoice, given: list) -> MoleculesError:
    names = " and ".join(_describe(choice) for choice in given) or "others"
    return MoleculesError(
        f"the model in {model} takes the features {_describe(own)}, but was given {names}; "
        "pass features=molecules.load(model_dir).choices to SimpleFeatureExtraction"
    )


def _describe(choice: FeatureChoice) -> str:
    keeps_salts = choice.keep_salts and feature_set_of(choice).reads_parents
    return repr(choice.name) + " with salts kept" * keeps_salts

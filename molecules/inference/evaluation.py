"""Scores a model on any labelled files, with the figures and page that training gives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from molecules import progress, storage, workdir
from molecules.accounting import Tally
from molecules.chem.formats import read_files
from molecules.features import rows
from molecules.features.counts import count_atoms
from molecules.features.featurizer import FeatureBatch, featurize
from molecules.features.labels import Labels
from molecules.features.split import Split
from molecules.storage.publication import publishing
from molecules.trainer.dataset import LABELS
from molecules.trainer.exported import ExportedModel
from molecules.trainer.report import page
from molecules.trainer.report.assessment import Assessment

_REJECTED = "rejected-evaluation.jsonl"


def evaluate(
    model_dir: str,
    files: Sequence[str],
    labels: Labels,
    folder: str,
    id_name: str | None = None,
    smiles_column: str | None = None,
) -> tuple[Assessment, Tally]:
    model = ExportedModel(model_dir)
    assessment, tally = Assessment(model.manifest), Tally()
    with publishing(folder, "evaluate") as publication:
        staged = {
            name: f"{publication.staging}/{name}" for name in (workdir.REPORT_NAME, _REJECTED)
        }
        with (
            progress.showing("Evaluating", "molecules"),
            storage.create(staged[_REJECTED]) as rejected,
        ):
            for block in read_files(files, smiles_column):
                batch = featurize(block.parse(id_name), [model.manifest.features], labels)
                molecules = batch.molecules.rejecting(batch.unlabelled)
                scored = _score(model, replace(batch, molecules=molecules), assessment)
                rejected.write(molecules.rejection_lines())
                tally += Tally.of(len(block), scored, molecules.reasons.values())
                progress.advance(len(block))
        tally.require_results()
        html = page.render(model.manifest, assessment, tally, "the files given")
        storage.write(staged[workdir.REPORT_NAME], html.encode())
        publication.commit(
            staged if tally.rejected else {workdir.REPORT_NAME: staged[workdir.REPORT_NAME]}
        )
    return assessment, tally


def _score(model: ExportedModel, batch: FeatureBatch, assessment: Assessment) -> int:
    accepted = batch.molecules.accepted_rows()
    described = rows.describe(batch.molecules, Split()).take(accepted)
    columns = {
        name: described[name].to_numpy(zero_copy_only=False) for name in described.schema.names
    }
    columns[LABELS] = batch.labels[accepted].astype(np.float32)
    outputs = model.predict_features(batch.features[model.manifest.features].take(accepted))
    counts = {name: own[accepted] for name, own in count_atoms(batch.molecules.structures).items()}
    assessment.add(columns, outputs, model.predict_four_counts(counts))
    return len(accepted)

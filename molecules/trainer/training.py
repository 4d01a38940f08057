"""The training step: a dataset in; an export, TensorBoard logs and a report out."""

import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import tensorflow as tf

from molecules import manifest, progress, storage, workdir
from molecules.errors import MoleculesError
from molecules.features.featurizer import choose_features
from molecules.manifest import ModelManifest
from molecules.storage.publication import publishing
from molecules.trainer import counts_network, estimator, tensorboard_logs
from molecules.trainer.dataset import Dataset
from molecules.trainer.export import export
from molecules.trainer.exported import ExportedModel
from molecules.trainer.fitting import Fitted, Settings
from molecules.trainer.gaussian import fit as gaussian_process
from molecules.trainer.report import page
from molecules.trainer.report.assessment import Assessment, assess_on_dataset
from molecules.workdir import WorkDir

# The model for each feature set.
FITTERS: dict[str, Callable[[Dataset, Settings], Fitted]] = {
    "counts": counts_network.fit,
    "graph": gaussian_process.fit,
    "geometry": gaussian_process.fit,
}


@dataclass(frozen=True)
class Trained:
    export_dir: str
    manifest: ModelManifest
    assessment: Assessment


def train(work: WorkDir, settings: Settings, use_estimator: bool = False) -> Trained:
    with (
        publishing(work.root, "train") as publication,
        storage.plainly_named(publication.staging) as scratch,
    ):
        dataset = Dataset(work)
        dataset.require_learnable()
        log_dir = f"{scratch}/{workdir.MODEL}"
        try:
            with progress.showing("Training", "steps"):
                fit = _fit_estimator if use_estimator else _fit_network
                export_dir, model = fit(dataset, settings, log_dir)
            model, assessment = _assess(dataset, export_dir, model)
        except (tf.errors.DataLossError, tf.errors.NotFoundError) as error:
            raise MoleculesError(f"the dataset is damaged; run preprocess again: {error}") from None
        except tf.errors.ResourceExhaustedError as error:
            raise MoleculesError(error.message) from None
        html = page.render(model, assessment, dataset.manifest.tally, "the evaluation side")
        storage.write(f"{scratch}/{workdir.REPORT}", html.encode())
        publication.add_folder(export_dir, final := _next_export(work), last=workdir.MODEL_MANIFEST)
        publication.commit(publication.staged_below(workdir.MODEL))
    return Trained(final, model, assessment)


def _fit_network(dataset: Dataset, settings: Settings, log_dir: str) -> tuple[str, ModelManifest]:
    features = dataset.manifest.features.name
    fitted = FITTERS[features](dataset, settings)
    baseline = Settings(seed=settings.seed)
    four_counts = None if features == "counts" else counts_network.fit(dataset, baseline).network
    tensorboard_logs.write(fitted.curves, log_dir)
    signatures = export(dataset, fitted.network, four_counts, export_dir := f"{log_dir}/export")
    return export_dir, _manifest(
        dataset, signatures, settings, trainer="keras", curves=fitted.curves
    )


def _fit_estimator(dataset: Dataset, settings: Settings, log_dir: str) -> tuple[str, ModelManifest]:
    export_dir = estimator.train(dataset, settings, log_dir)
    curves = tensorboard_logs.read_estimator_curves(log_dir)
    model = _manifest(dataset, estimator.SIGNATURES, settings, trainer="estimator", curves=curves)
    return export_dir, replace(model, features=choose_features("counts"))


def _manifest(
    dataset: Dataset, signatures: dict[str, str], settings: Settings, **summary: Any
) -> ModelManifest:
    data = dataset.manifest
    summary |= {"settings": asdict(settings), "split": data.split, "molecules": data.sizes}
    return ModelManifest(data.features, data.labels, data.task, signatures, summary)


def _assess(
    dataset: Dataset, export_dir: str, model: ModelManifest
) -> tuple[ModelManifest, Assessment]:
    """Score the export itself, as prediction will load it, and add the scores to its manifest."""
    path = f"{export_dir}/{workdir.MODEL_MANIFEST}"
    manifest.write(path, model)
    assessment = assess_on_dataset(ExportedModel(export_dir), dataset)
    model = replace(model, training=model.training | {"evaluation": assessment.figures()})
    manifest.write(path, model)
    return model, assessment


def _next_export(work: WorkDir) -> str:
    """Named by the time, and after every earlier export even if the clock says otherwise."""
    names = map(os.path.basename, storage.children(work / workdir.EXPORTS))
    earlier = [int(name) + 1 for name in names if name.isdecimal()]
    return work / f"{workdir.EXPORTS}/{max([int(time.time()), *earlier])}"

"""Training from start to end: read the terms, fit each label, calibrate, build the network."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain

import numpy as np

from molecules.features import rows
from molecules.features.sets import AMOUNTS, DESCRIPTORS, TERMS
from molecules.manifest import LabelSummary
from molecules.trainer.dataset import LABELS, Dataset
from molecules.trainer.fitting import Curves, Fitted, Settings
from molecules.trainer.gaussian import calibration, solver
from molecules.trainer.gaussian.basis import Basis, Weights
from molecules.trainer.gaussian.batches import FOLDS, Batch, Spool, draw_sample
from molecules.trainer.gaussian.landmarks import Landmarks
from molecules.trainer.gaussian.network import Head, Network
from molecules.trainer.gaussian.novelty import HeldOutNovelty, domain_limits, rarity_table
from molecules.trainer.gaussian.priors import learn_priors
from molecules.trainer.gaussian.vocabulary import Vocabulary
from molecules.trainer.tensors import Inputs

BATCH_SIZE = 2048
_PRIOR_SAMPLE, _CALIBRATION_SAMPLE = 2048, 8192
_ENOUGH_HELD_OUT = 1500
_TAILS = 1 / 3  # Measurements have outliers. A rare class must not be taken for them.


def fit(dataset: Dataset, settings: Settings) -> Fitted:
    random = np.random.default_rng(settings.seed)
    parts = _read(dataset, settings, [TERMS])
    vocabulary = Vocabulary.of_commonest(part[TERMS].values.numpy() for part in parts)
    with closing(Spool(_batches(dataset, settings, vocabulary, random))) as batches:
        support = vocabulary.count_support(batches)
        sample = draw_sample(batches, _CALIBRATION_SAMPLE, random)
        landmarks = Landmarks(sample)
        novelty_of = HeldOutNovelty(vocabulary.families, support, landmarks)
        fitter = _LabelFitter(Basis(vocabulary.families, landmarks), novelty_of, dataset, settings)
        heads = [fitter.fit(batches, index, random) for index in range(len(dataset.label_keys))]
    table = rarity_table(vocabulary.families, support.sum(axis=0))
    network = Network(vocabulary, landmarks, table, domain_limits(novelty_of(sample)), heads)
    return Fitted(network, fitter.curves)


def _read(dataset: Dataset, settings: Settings, columns: list[str]) -> Iterator[Inputs]:
    for examples in dataset.examples("train").batch(max(settings.batch_size or 0, BATCH_SIZE)):
        yield dataset.parse(examples, columns)


def _batches(
    dataset: Dataset, settings: Settings, vocabulary: Vocabulary, random: np.random.Generator
) -> Iterator[Batch]:
    """Folds follow the split's groups, so held-out molecules are as new as evaluation's are."""
    fold_of_lot = random.permutation(1000 * FOLDS) % FOLDS
    for part in _read(dataset, settings, [TERMS, AMOUNTS, DESCRIPTORS, rows.GROUP]):
        yield Batch(
            vocabulary.matrix(part[TERMS], part[AMOUNTS]),
            part[DESCRIPTORS].numpy(),
            part[LABELS].numpy().astype(np.float64),
            fold_of_lot[(part[rows.GROUP].numpy() >> 32) % len(fold_of_lot)],
        )


class _LabelFitter:
    def __init__(
        self, basis: Basis, novelty_of: HeldOutNovelty, dataset: Dataset, settings: Settings
    ) -> None:
        self._basis, self._novelty_of, self._labels = basis, novelty_of, dataset.manifest.labels
        self._is_regression = dataset.manifest.task == "regression"
        self._batch_size = settings.batch_size or BATCH_SIZE
        self._max_steps = settings.max_steps or solver.MOST_STEPS
        self.curves: Curves = {}

    def fit(self, all_batches: Spool, index: int, random: np.random.Generator) -> Head:
        label = self._labels[index]
        labelled = (_labelled(it, index, label).split(self._batch_size) for it in all_batches)
        with closing(Spool(chain.from_iterable(labelled))) as batches:
            sample = draw_sample(batches, _PRIOR_SAMPLE, random)
            folds = min(int((batches.fold_sizes.cumsum() < _ENOUGH_HELD_OUT).sum()) + 1, FOLDS)
            priors = learn_priors(self._basis, sample, _TAILS if self._is_regression else 0)
            problem = solver.Problem(self._basis, priors, batches, sample, folds)
            solution = solver.solve(problem, self._max_steps)
            held_out = (it.take(it.folds < folds) for it in batches)
            held_out_sample = draw_sample(held_out, _CALIBRATION_SAMPLE, random)
        self._record(label, solution.errors)
        return self._calibrate(solution.weights, held_out_sample, label)

    def _calibrate(self, weights: Weights, held_out: Batch, label: LabelSummary) -> Head:
        scores = self._basis.features(held_out).times(weights)
        scores = scores[np.arange(held_out.size), held_out.folds]
        kept = Weights(*(part[:, -1:] for part in weights))
        if not self._is_regression:
            return Head(kept, calibration.calibrate_probabilities(scores, held_out.labels > 0))
        signs = calibration.signs_of_difficulty(self._novelty_of(held_out), held_out.descriptors)
        errors = label.deviation * (held_out.labels - scores)
        kept = Weights(*(label.deviation * part for part in kept))
        return Head(
            kept._replace(constant=kept.constant + label.mean),
            calibration.calibrate_intervals(signs.numpy(), errors),
        )

    def _record(self, label: LabelSummary, errors: np.ndarray) -> None:
        suffix = f" {label.key}" if len(self._labels) > 1 else ""
        for name, curve in zip(("training", "validation"), errors.T.tolist(), strict=True):
            self.curves[name + suffix] = list(enumerate(curve, 1))


def _labelled(batch: Batch, index: int, label: LabelSummary) -> Batch:
    """The molecules that have this label, with it alone, in standard deviations from its mean."""
    labels = (batch.labels[:, index] - label.mean) / label.deviation
    return batch._replace(labels=labels).take(~np.isnan(labels))

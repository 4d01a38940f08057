"""Fitting one label: its priors, its weights, and their calibration on held-out molecules."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from molecules.manifest import LabelSummary
from molecules.trainer.gaussian import calibration, solver
from molecules.trainer.gaussian.baseline import Baseline, baseline_of
from molecules.trainer.gaussian.basis import Basis, Weights
from molecules.trainer.gaussian.batches import FOLDS, Batch, Spool, draw_sample
from molecules.trainer.gaussian.novelty import HeldOutNovelty
from molecules.trainer.gaussian.priors import learn_priors

PRIOR_SAMPLE, CALIBRATION_SAMPLE = 2048, 8192
ENOUGH_HELD_OUT = 1500
_TAILS = 1 / 3  # Measurements have outliers. A rare class must not be taken for them.


class Head(NamedTuple):
    weights: Weights
    calibration: calibration.Intervals | calibration.Probabilities
    errors: np.ndarray  # On training and held-out molecules, step by step.


@dataclass(frozen=True)
class HeadFitter:
    batches: Spool  # With every label.
    basis: Basis
    novelty_of: HeldOutNovelty
    is_regression: bool
    batch_size: int
    max_steps: int
    random: np.random.Generator

    def fit(self, index: int, label: LabelSummary) -> Head:
        baseline = baseline_of(label, self._labelled(index), self.basis.families)
        with closing(Spool(map(baseline.remove, self._labelled(index)))) as batches:
            sample = draw_sample(batches, PRIOR_SAMPLE, self.random)
            priors = learn_priors(self.basis, sample.molecules, _TAILS if self.is_regression else 0)
            folds = min(int((batches.fold_sizes.cumsum() < ENOUGH_HELD_OUT).sum()) + 1, FOLDS)
            problem = solver.Problem(self.basis, priors, batches, sample, folds)
            weights, errors = solver.solve(problem, self.max_steps)
            held_out = (batch.take(batch.folds < folds) for batch in batches)
            tested = draw_sample(held_out, CALIBRATION_SAMPLE, self.random).molecules
        kept = baseline.restore(Weights._make(part[:, -1:] for part in weights))
        return Head(kept, self._calibrate(weights, baseline, tested), errors)

    def _labelled(self, index: int) -> Iterator[Batch]:
        """The molecules that have this label, with it alone."""
        for batch in self.batches:
            labels = batch.labels[:, index]
            yield from batch._replace(labels=labels).take(~np.isnan(labels)).split(self.batch_size)

    def _calibrate(
        self, weights: Weights, baseline: Baseline, held_out: Batch
    ) -> calibration.Intervals | calibration.Probabilities:
        every_fit = self.basis.features(held_out).times(weights)
        errors = held_out.labels - every_fit[np.arange(held_out.size), held_out.folds]
        errors *= baseline.deviation
        if self.is_regression:
            signs = calibration.signs_of_difficulty(self.novelty_of(held_out), held_out.descriptors)
            return calibration.calibrate_intervals(signs.numpy(), errors)
        classes = baseline.deviation * held_out.labels + baseline.of(held_out)
        return calibration.calibrate_probabilities(classes - errors, classes > 0.5)

"""The most probable weights, by preconditioned conjugate gradients: one pass over the data a step.

Several fits share each pass, a column apiece: one without each held-out fold, and last the one
that is kept, which sees every molecule.
"""

from typing import NamedTuple

import numpy as np

from molecules import progress
from molecules.trainer.gaussian.basis import Basis, Weights
from molecules.trainer.gaussian.batches import Sample, Spool
from molecules.trainer.gaussian.priors import Priors, invert, trust

_FEWEST_STEPS = 20
_WORTHWHILE = 0.005  # Stop when the last third of the steps gained less than this share.
_RIDGE = 10  # Affects only how fast the steps converge.


class Problem(NamedTuple):
    basis: Basis
    priors: Priors
    batches: Spool
    sample: Sample  # The one that the priors were learned from.
    held_out_folds: int


class Solution(NamedTuple):
    weights: Weights
    errors: np.ndarray  # Before each step: mean absolute error on training and held-out molecules.


def solve(problem: Problem, max_steps: int) -> Solution:
    scales = np.sqrt(problem.priors.variances)[:, None]  # In these units every prior is 1.
    precondition = _Preconditioner(problem, scales)
    position = np.zeros((len(scales), problem.held_out_folds + 1))
    direction = np.zeros_like(position)
    # Exact copies of a record are no new evidence, so the prior must count for more beside them.
    prior = problem.priors.noise * max(
        problem.batches.fold_sizes.sum() / problem.sample.distinct, 1
    )
    errors: list[np.ndarray] = []
    while len(errors) <= max_steps and not _has_settled(errors):
        noise = _noise_so_far(problem, errors)
        descent, curvature, error = _survey(problem, scales * position, scales * direction, noise)
        descent = scales * descent - prior * position
        curvature = scales * curvature + prior * direction
        stiffness = _dots(direction, curvature) + np.finfo(float).tiny
        step = _dots(direction, descent) / stiffness
        position += step * direction
        turn = precondition(descent - step * curvature)
        direction = turn - _dots(turn, curvature) / stiffness * direction
        errors.append(error)
        progress.advance(1)
    return Solution(problem.basis.unpack(scales * position), np.array(errors[1:]))


def _survey(
    problem: Problem, position: np.ndarray, direction: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One pass: the loss's downhill gradient, its Hessian times `direction`, and the errors."""
    weights = problem.basis.unpack(np.hstack([position, direction]))
    sums, errors, counts = [np.zeros(own.shape) for own in weights], np.zeros(2), np.zeros(2)
    left_out = [*range(problem.held_out_folds), -1]
    for batch in problem.batches:
        features = problem.basis.features(batch)
        predictions, slopes = np.hsplit(features.times(weights), 2)
        residuals = batch.labels[:, None] - predictions
        is_seen = batch.folds[:, None] != left_out
        trusts = is_seen * trust(residuals**2, noise, problem.priors.tails)
        parts = features.transposed_times(np.hstack([trusts * residuals, trusts * slopes]))
        for total, part in zip(sums, parts, strict=True):
            total += part
        errors += np.abs(residuals[:, -1]).sum(), np.abs(residuals[~is_seen]).sum()
        counts += batch.size, (~is_seen).sum()
    descent, curvature = np.hsplit(problem.basis.pack(Weights(*sums)), 2)
    return descent, curvature, errors / counts


def _noise_so_far(problem: Problem, errors: list[np.ndarray]) -> float:
    """While the fit is still poor, a large residual is no sign of an outlier."""
    return max(problem.priors.noise, errors[-1][0] ** 2) if errors else np.inf


def _has_settled(errors: list[np.ndarray]) -> bool:
    held_out = [error[1] for error in errors]
    earlier, recent = held_out[: 2 * len(errors) // 3], held_out[2 * len(errors) // 3 :]
    return len(errors) > _FEWEST_STEPS and min(recent) > (1 - _WORTHWHILE) * min(earlier)


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("fc,fc->c", first, second)


class _Preconditioner:
    """The inverse of the Hessian as the sample shows it, by Woodbury's identity."""

    def __init__(self, problem: Problem, scales: np.ndarray) -> None:
        self._basis, self._scales = problem.basis, scales
        self._features = problem.basis.features(problem.sample.molecules)
        # Molecules outside the sample bring directions that it lacks: a ridge stands for them.
        covariance = problem.priors.covariance
        unexplained = np.mean(1 / invert(covariance).diagonal())
        unsampled = 1 - problem.sample.molecules.size / problem.sample.distinct
        ridge = _RIDGE * unexplained * max(unsampled, 0.1)
        self._inverse = invert(covariance + ridge * np.eye(len(covariance)))

    def __call__(self, gradients: np.ndarray) -> np.ndarray:
        duals = self._inverse @ self._features.times(self._basis.unpack(self._scales * gradients))
        return gradients - self._scales * self._basis.pack(self._features.transposed_times(duals))

"""How much each block of features matters and how noisy a label is, learned from a sample.

They maximise the sample's marginal likelihood, which is why nothing needs tuning.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from molecules.trainer.gaussian.basis import CONSTANT, UNUSED, Basis
from molecules.trainer.gaussian.batches import Batch

_ROUNDS = 15
_LEAST_NOISE = 1e-9  # Of the label's variance. Keeps the covariance invertible.


class Priors(NamedTuple):
    variances: np.ndarray  # Of each feature's weight.
    noise: float  # The squared scale of a label's error.
    tails: float  # That error follows Student's t, with 1 / `tails` degrees of freedom.
    covariance: np.ndarray  # Of the sample's labels, under these. Only the lower triangle is set.


def trust(squared_errors: np.ndarray, noise: float, tails: float) -> np.ndarray:
    """The weight of a label that is this far off. Without tails it is 1."""
    return (1 + tails) / (1 + tails * squared_errors / noise)


def learn_priors(basis: Basis, sample: Batch, tails: float) -> Priors:
    """The labels must have a variance of about 1."""
    lower = np.tri(sample.size, dtype=bool)
    spreads, kernels = {}, []
    for block, kernel in basis.kernels(sample):
        if (spread := kernel.diagonal().mean() - kernel.mean()) > 1e-12:
            spreads[block] = spread
            kernels.append(kernel[lower] / spread)
    shares, noise = _most_likely(kernels, sample.labels, tails)

    variances = np.zeros(UNUSED + 1)
    variances[CONSTANT] = 1
    variances[list(spreads)] = shares / list(spreads.values())
    covariance = _covariance(kernels, shares, np.full(sample.size, noise))
    return Priors(variances[basis.blocks], noise, tails, covariance)


def _most_likely(
    kernels: list[np.ndarray], labels: np.ndarray, tails: float
) -> tuple[np.ndarray, float]:
    """MacKay's iteration: each variance grows by what it explains over what it is expected to."""
    shares, noise = np.full(len(kernels), 1 / (len(kernels) + 1)), 0.1
    lower, trusts = np.tri(len(labels), dtype=bool), np.ones(len(labels))
    both_triangles = (2 - np.eye(len(labels)))[lower]
    for _ in range(_ROUNDS):
        noises = noise / trusts
        precision = invert(_covariance(kernels, shares, noises))
        duals = precision @ labels
        explained = np.outer(duals, duals)[lower] * both_triangles
        expected = precision[lower] * both_triangles
        shares *= np.clip([(own @ explained) / (own @ expected) for own in kernels], 0.1, 10)
        growth = (noises @ duals**2) / (noises @ precision.diagonal())
        noise = max(noise * np.clip(growth, 0.1, 10), _LEAST_NOISE)
        squared_errors = (noises * duals) ** 2 + noises * (1 - noises * precision.diagonal())
        trusts = trust(squared_errors, noise, tails)
    return shares, noise


def _covariance(kernels: list[np.ndarray], shares: np.ndarray, noises: np.ndarray) -> np.ndarray:
    covariance = np.diag(noises)
    signal = sum(map(np.multiply, kernels, shares))
    covariance[np.tri(len(noises), dtype=bool)] += signal + 1  # The 1 is the constant's.
    return covariance


def invert(covariance: np.ndarray) -> np.ndarray:
    """The inverse of a positive definite matrix, of which the lower triangle is enough."""
    factor, failed = lapack.dpotrf(covariance.T)
    if failed:
        raise np.linalg.LinAlgError("a covariance is not positive definite")
    upper, _ = lapack.dpotri(factor, overwrite_c=True)
    return upper + np.triu(upper, 1).T

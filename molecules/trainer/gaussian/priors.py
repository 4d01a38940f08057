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
    noise: float  # The variance of a label about the truth.
    covariance: np.ndarray  # Of the sample's labels, under these. Only the lower triangle is set.


def learn_priors(basis: Basis, sample: Batch) -> Priors:
    """The labels must have a variance of about 1."""
    lower = np.tri(sample.size, dtype=bool)
    blocks, kernels = [], []
    for block, kernel in basis.kernels(sample):
        if (spread := kernel.diagonal().mean() - kernel.mean()) > 1e-12:
            blocks.append((block, spread))
            kernels.append(kernel[lower] / spread)
    kernels.append(np.eye(sample.size)[lower])
    shares = _most_likely_shares(kernels, sample.labels, lower)

    variances = np.zeros(UNUSED + 1)
    variances[CONSTANT] = 1
    for (block, spread), share in zip(blocks, shares, strict=False):
        variances[block] = share / spread
    return Priors(variances[basis.blocks], shares[-1], _covariance(kernels, shares, lower))


def _most_likely_shares(
    kernels: list[np.ndarray], labels: np.ndarray, lower: np.ndarray
) -> np.ndarray:
    """MacKay's iteration: each share grows by what it explains over what it is expected to."""
    shares = np.full(len(kernels), 1 / len(kernels))
    both_triangles = (2 - np.eye(len(labels)))[lower]
    for _ in range(_ROUNDS):
        precision = invert(_covariance(kernels, shares, lower))
        duals = precision @ labels
        explained = np.outer(duals, duals)[lower] * both_triangles
        expected = precision[lower] * both_triangles
        shares *= np.clip([(own @ explained) / (own @ expected) for own in kernels], 0.1, 10)
        shares[-1] = max(shares[-1], _LEAST_NOISE)
    return shares


def _covariance(kernels: list[np.ndarray], shares: np.ndarray, lower: np.ndarray) -> np.ndarray:
    covariance = np.zeros(lower.shape)
    covariance[lower] = 1 + sum(map(np.multiply, kernels, shares))  # The 1 is the constant's.
    return covariance


def invert(covariance: np.ndarray) -> np.ndarray:
    """The inverse of a positive definite matrix, of which the lower triangle is enough."""
    factor, failed = lapack.dpotrf(covariance.T)
    if failed:
        raise np.linalg.LinAlgError("a covariance is not positive definite")
    upper, _ = lapack.dpotri(factor, overwrite_c=True)
    return upper + np.triu(upper, 1).T

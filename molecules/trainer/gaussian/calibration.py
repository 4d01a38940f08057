"""From held-out errors to intervals, and from held-out scores to probabilities."""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy import optimize, special

COVERAGE = 0.9
_RIDGES = np.geomspace(10, 1e5, 9)
_NOVELTY_EMPHASIS = 4  # Novelty is likelier than any one descriptor to mean a large error.
_MOST_WIDENING = 100  # Times the widest held-out interval.


class Intervals(NamedTuple):
    """Normalised conformal intervals: half the width is the exponential of a linear function."""

    slopes: np.ndarray
    intercept: float
    least: float
    most: float

    def outputs(self, scores: tf.Tensor, signs: tf.Tensor) -> dict[str, tf.Tensor]:
        logs = tf.linalg.matvec(tf.cast(signs, tf.float64), self.slopes) + self.intercept
        reach = tf.exp(tf.clip_by_value(logs, self.least, self.most))
        return {"predictions": scores, "intervals": tf.stack([scores - reach, scores + reach], 1)}


class Probabilities(NamedTuple):
    """Platt's scaling."""

    slope: float
    intercept: float

    def outputs(self, scores: tf.Tensor, signs: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"predictions": tf.sigmoid(self.slope * scores + self.intercept)}


def signs_of_difficulty(novelty: tf.Tensor, descriptors: tf.Tensor) -> tf.Tensor:
    return tf.concat([novelty[:, :3], descriptors], axis=1)


def calibrate_intervals(signs: np.ndarray, errors: np.ndarray) -> Intervals:
    errors = np.abs(errors) + 1e-9
    centre, spread = signs.mean(axis=0, dtype=float), np.maximum(signs.std(axis=0), 0.1)
    spread[:3] /= _NOVELTY_EMPHASIS
    targets = np.log(errors + np.median(errors))  # The median tames errors that are luckily tiny.
    slopes, predicted = _ridge((signs - centre) / spread, targets - targets.mean())
    # Each error is ranked against a width that was fitted without it.
    rank = min(math.ceil(COVERAGE * (len(errors) + 1)), len(errors))
    margin = np.sort(np.log(errors) - predicted)[rank - 1]
    least, most = margin + predicted.min(), margin + predicted.max() + np.log(_MOST_WIDENING)
    return Intervals(slopes / spread, margin - centre @ (slopes / spread), least, most)


def _ridge(inputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and leave-one-out predictions of the ridge regression that predicts best."""
    left, singular, right = np.linalg.svd(inputs, full_matrices=False)
    fits = []
    for ridge in _RIDGES:
        kept = singular**2 / (singular**2 + ridge)
        slopes = right.T @ (singular / (singular**2 + ridge) * (left.T @ targets))
        fits.append((slopes, targets - (targets - inputs @ slopes) / (1 - left**2 @ kept)))
    return min(fits, key=lambda fit: np.square(targets - fit[1]).sum())


def calibrate_probabilities(scores: np.ndarray, is_positive: np.ndarray) -> Probabilities:
    positives, negatives = is_positive.sum(), (~is_positive).sum()
    # Targets short of 0 and 1 keep the slope finite when the scores separate the classes.
    targets = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))

    def cross_entropy(line: np.ndarray) -> float:
        logits = line[0] * scores + line[1]
        return np.mean((1 - targets) * logits - special.log_expit(logits))

    return Probabilities(*optimize.minimize(cross_entropy, [1.0, 0.0]).x)

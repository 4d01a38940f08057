"""How unlike the training molecules a molecule is, and how unlike is too unlike."""

import numpy as np
import tensorflow as tf

from molecules.features.structural.terms import BASIC_FAMILIES
from molecules.trainer.gaussian.batches import Batch
from molecules.trainer.gaussian.landmarks import Landmarks

# The share of held-out molecules that each measure keeps in domain.
_QUANTILES = (0.965, 0.99, 0.99)
_MOST_UNSEEN_BASICS = 0.3  # A term of a spline may be present only in part.
_FARTHEST = 100.0


def rarity_table(families: np.ndarray, support: np.ndarray) -> np.ndarray:
    """For each term: 1, its rarity, and whether it is a basic term that training never met."""
    unseen_basic = np.isin(families, BASIC_FAMILIES) & (support == 0)
    return np.column_stack([np.ones(len(support)), 1 / (1 + support), unseen_basic])


def measure_novelty(rarity_sums: tf.Tensor, distances: tf.Tensor) -> tf.Tensor:
    """Columns: how many rare terms, what share are rare, the nearest landmark, unseen basics."""
    terms, rare, unseen_basics = tf.unstack(tf.cast(rarity_sums, tf.float32), 3, axis=1)
    nearest = tf.reduce_min(distances, axis=1)
    # The root magnifies rounding where a molecule is itself a landmark, and the square undoes it.
    measures = tf.math.log1p(rare), tf.sqrt(rare / terms), tf.math.log1p(100 * tf.square(nearest))
    return tf.stack([*measures, unseen_basics], axis=1)


class HeldOutNovelty:
    """Measures training molecules as if their own fold had not been seen."""

    def __init__(self, families: np.ndarray, support: np.ndarray, landmarks: Landmarks) -> None:
        self._families, self._support, self._landmarks = families, support, landmarks

    def __call__(self, batch: Batch) -> np.ndarray:
        sums, total_support = np.empty((batch.size, 3)), self._support.sum(axis=0)
        for fold in np.unique(batch.folds):
            table = rarity_table(self._families, total_support - self._support[fold])
            sums[batch.folds == fold] = batch.terms[batch.folds == fold] @ table
        is_own_fold = batch.folds[:, None] == self._landmarks.folds
        distances = tf.where(is_own_fold, _FARTHEST, self._landmarks.distances(batch.descriptors))
        return measure_novelty(sums, distances).numpy()


def domain_limits(held_out_novelty: np.ndarray) -> np.ndarray:
    """The most of each measure that is in domain."""
    limits = map(np.quantile, held_out_novelty.T, _QUANTILES)
    return np.array([*limits, _MOST_UNSEEN_BASICS], np.float32)

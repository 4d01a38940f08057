"""The trained model in TensorFlow: predictions, intervals and domain from one look at the terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from molecules.features.sets import AMOUNTS, DESCRIPTORS, TERMS
from molecules.trainer.gaussian.basis import Weights
from molecules.trainer.gaussian.calibration import Intervals, Probabilities, signs_of_difficulty
from molecules.trainer.gaussian.landmarks import Landmarks, similarity
from molecules.trainer.gaussian.novelty import measure_novelty, presence
from molecules.trainer.gaussian.vocabulary import Vocabulary
from molecules.trainer.tensors import Inputs


class Head(NamedTuple):
    """What is learned about one label."""

    weights: Weights
    calibration: Intervals | Probabilities


class Network(tf.Module):
    def __init__(
        self,
        vocabulary: Vocabulary,
        landmarks: Landmarks,
        rarity_table: np.ndarray,
        domain_limits: np.ndarray,
        heads: Sequence[Head],
    ) -> None:
        super().__init__()
        self._vocabulary, self._landmarks, self._domain_limits = (
            vocabulary,
            landmarks,
            domain_limits,
        )
        self._rarity_table = tf.Variable(rarity_table)
        parts = zip(*(head.weights for head in heads), strict=True)
        self._weights = Weights(*(tf.Variable(np.hstack(part)) for part in parts))
        self._calibrations = tuple(head.calibration for head in heads)

    def __call__(self, inputs: Inputs) -> dict[str, tf.Tensor]:
        descriptors, terms = inputs[DESCRIPTORS], self._as_matrix(inputs[TERMS], inputs[AMOUNTS])
        distances = self._landmarks.distances(descriptors)
        present = terms.with_values(presence(terms.values))
        rarity_sums = tf.sparse.sparse_dense_matmul(present, self._rarity_table)
        novelty = measure_novelty(rarity_sums, distances)
        scores = self._scores(terms, descriptors, distances)
        outputs = self._calibrated(scores, signs_of_difficulty(novelty, descriptors))
        return outputs | {"in_domain": tf.reduce_all(novelty <= self._domain_limits, axis=1)}

    def _as_matrix(self, keys: tf.RaggedTensor, amounts: tf.RaggedTensor) -> tf.SparseTensor:
        # Sums are in float64, so that the order of the terms does not show in the result.
        return tf.SparseTensor(
            tf.stack([keys.value_rowids(), self._vocabulary.number(keys.values)], axis=1),
            tf.cast(amounts.values, tf.float64),
            [keys.nrows(), len(self._vocabulary)],
        )

    def _scores(
        self, terms: tf.SparseTensor, descriptors: tf.Tensor, distances: tf.Tensor
    ) -> tf.Tensor:
        weights = self._weights
        return (
            tf.sparse.sparse_dense_matmul(terms, weights.terms)
            + weights.constant
            + tf.cast(descriptors - self._landmarks.centre, tf.float64) @ weights.descriptors
            + tf.cast(similarity(distances) @ weights.similarities, tf.float64)
        )

    def _calibrated(self, scores: tf.Tensor, signs: tf.Tensor) -> dict[str, tf.Tensor]:
        labels = [own.outputs(scores[:, at], signs) for at, own in enumerate(self._calibrations)]
        return {
            name: tf.cast(tf.stack([label[name] for label in labels], axis=1), tf.float32)
            for name in labels[0]
        }

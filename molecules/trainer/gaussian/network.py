"""The trained model in TensorFlow: predictions, intervals and domain from one look at the terms."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from molecules.features.sets import AMOUNTS, DESCRIPTORS, TERMS
from molecules.trainer.gaussian.basis import Weights
from molecules.trainer.gaussian.calibration import signs_of_difficulty
from molecules.trainer.gaussian.head import Head
from molecules.trainer.gaussian.landmarks import Landmarks, similarity
from molecules.trainer.gaussian.novelty import measure_novelty
from molecules.trainer.gaussian.vocabulary import Vocabulary
from molecules.trainer.tensors import Inputs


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
        weights = Weights._make(map(np.hstack, zip(*(head.weights for head in heads), strict=True)))
        # Sums are in float64, so that the order of the terms does not show in the result.
        self._per_term = tf.Variable(np.hstack([weights.terms, rarity_table]))
        self._per_descriptor = tf.Variable(weights.descriptors)
        self._per_landmark = tf.Variable(weights.similarities)
        self._constant = tf.Variable(weights.constant)
        self._calibrations = tuple(head.calibration for head in heads)

    def __call__(self, inputs: Inputs) -> dict[str, tf.Tensor]:
        descriptors, labels = inputs[DESCRIPTORS], len(self._calibrations)
        sums = self._sum_terms(inputs[TERMS], inputs[AMOUNTS])
        distances = self._landmarks.distances(descriptors)
        scores = (
            sums[:, :labels]
            + tf.cast(descriptors - self._landmarks.centre, tf.float64) @ self._per_descriptor
            + tf.cast(similarity(distances) @ self._per_landmark, tf.float64)
            + self._constant
        )
        novelty = measure_novelty(sums[:, labels:], distances)
        outputs = self._calibrated(scores, signs_of_difficulty(novelty, descriptors))
        return outputs | {"in_domain": tf.reduce_all(novelty <= self._domain_limits, axis=1)}

    def _sum_terms(self, keys: tf.RaggedTensor, amounts: tf.RaggedTensor) -> tf.Tensor:
        # Otherwise one client's malformed example would shift its neighbours' amounts.
        tf.debugging.assert_equal(keys.row_splits, amounts.row_splits, "Terms and Amounts differ")
        return tf.raw_ops.SparseTensorDenseMatMul(
            a_indices=_places(keys.row_lengths(), self._vocabulary.number(keys.values)),
            a_values=tf.cast(amounts.values, tf.float64),
            a_shape=[keys.nrows(), len(self._vocabulary)],
            b=self._per_term,
        )

    def _calibrated(self, scores: tf.Tensor, signs: tf.Tensor) -> dict[str, tf.Tensor]:
        labels = [own.outputs(scores[:, at], signs) for at, own in enumerate(self._calibrations)]
        return {
            name: tf.cast(tf.stack([label[name] for label in labels], axis=1), tf.float32)
            for name in labels[0]
        }


def _places(row_lengths: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    """Each entry's (row, column), built as the halves of an int64.

    `value_rowids` and `tf.stack` would take as long as all the rest of the network.
    """
    starts = tf.range(tf.size(row_lengths, tf.int64)) * 2**32
    rows = tf.bitwise.right_shift(tf.ragged.range(starts, starts + row_lengths).values, 32)
    return tf.bitcast(rows + columns * 2**32, tf.int32)

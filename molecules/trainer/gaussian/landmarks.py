"""Training molecules by whose likeness to a molecule the model bends away from a plain sum."""

import numpy as np
import tensorflow as tf
from scipy import linalg

from molecules.trainer.gaussian.batches import Batch

MOST_LANDMARKS = 1024
_REACH = 0.95  # The distance that counts as 1, as a share of the median between landmarks.
_JITTER = 1e-3  # Keeps the weights small enough for float32 where landmarks nearly coincide.


class Landmarks:
    def __init__(self, sample: Batch) -> None:
        rows = np.sort(np.unique(sample.descriptors, axis=0, return_index=True)[1])[:MOST_LANDMARKS]
        self.folds = sample.folds[rows]
        self.centre = sample.descriptors.mean(axis=0)
        points = sample.descriptors[rows] - self.centre
        # With these two rows below the points, one matrix product gives squared distances.
        self._points = np.vstack([-2 * points.T, np.ones_like(points[:, 0]), (points**2).sum(1)])
        self._points /= _REACH**2 * max(np.median(self.distances(sample.descriptors[rows])), 1) ** 2
        among = similarity(self.distances(sample.descriptors[rows])).numpy().astype(np.float64)
        # Turns similarities into features whose weights are independent beforehand (Nyström).
        self.whitening = linalg.inv(linalg.cholesky(among + _JITTER * np.eye(len(rows))))

    def __len__(self) -> int:
        return len(self.folds)

    def distances(self, descriptors: np.ndarray | tf.Tensor) -> tf.Tensor:
        points = tf.convert_to_tensor(descriptors) - self.centre
        squares = tf.reduce_sum(tf.square(points), axis=1, keepdims=True)
        padded = tf.concat([points, squares, tf.ones_like(squares)], axis=1)
        return tf.sqrt(tf.nn.relu(padded @ self._points))


def similarity(distances: tf.Tensor) -> tf.Tensor:
    """The Matérn 3/2 kernel."""
    return (1 + distances) * tf.exp(-distances)

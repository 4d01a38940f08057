"""The walkthrough's network: 128 and 64 units on the four scaled counts."""

import itertools
import math
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from molecules import progress
from molecules.features import rows
from molecules.features.counts import NORMALIZED
from molecules.trainer.dataset import LABELS, Dataset
from molecules.trainer.fitting import Curves, Fitted, Settings
from molecules.trainer.tensors import Inputs

HIDDEN_UNITS = (128, 64)
BATCH_SIZE, STEPS = 128, 1000
_LEARNING_RATE = 0.02
_ROUNDS = 10  # Points on the learning curve.
_MOST_MOLECULES = 200_000  # Four numbers a molecule have nothing more to teach.


def fit(dataset: Dataset, settings: Settings) -> Fitted:
    keras.utils.set_random_seed(settings.seed)
    counts, labels, is_held_out = _sample(dataset)
    steps = settings.max_steps or STEPS
    model = _build(dataset)
    loss_of = _loss(dataset, model)
    optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(_LEARNING_RATE, steps))
    optimizer.build(model.trainable_variables)
    train_counts, train_labels = (
        tf.constant(counts[~is_held_out]),
        tf.constant(labels[~is_held_out]),
    )

    @tf.function(input_signature=[tf.TensorSpec([None, None], tf.int64)])
    def train_on(batches: tf.Tensor) -> tf.Tensor:
        total = 0.0
        for batch in batches:
            with tf.GradientTape() as tape:
                loss = loss_of(tf.gather(train_counts, batch), tf.gather(train_labels, batch))
            optimizer.apply(tape.gradient(loss, model.trainable_variables))
            total += loss
        return total

    random = np.random.default_rng(settings.seed)
    curves: Curves = {"training": [], "validation": []}
    ends = np.unique(np.linspace(0, steps, _ROUNDS + 1, dtype=int)).tolist()
    for start, end in itertools.pairwise(ends):
        batches = random.integers(
            len(train_counts), size=(end - start, settings.batch_size or BATCH_SIZE)
        )
        curves["training"].append((end, float(train_on(batches)) / len(batches)))
        if is_held_out.any():
            curves["validation"].append(
                (end, float(loss_of(counts[is_held_out], labels[is_held_out])))
            )
        progress.advance(len(batches))
    return Fitted(_OnNamedCounts(model), curves)


class _OnNamedCounts(tf.Module):
    def __init__(self, model: keras.Model) -> None:
        super().__init__()
        self.model = model

    def __call__(self, inputs: Inputs) -> dict[str, tf.Tensor]:
        return {"predictions": self.model(tf.stack([inputs[name] for name in NORMALIZED], axis=1))}


def _sample(dataset: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An even sample of the training side: counts, labels, and a twentieth marked as held out."""
    stride = math.ceil(dataset.manifest.sizes["train"] / _MOST_MOLECULES)
    batches = [
        dataset.parse(examples[::stride], [*NORMALIZED, rows.GROUP])
        for examples in dataset.examples("train").batch(4096)
    ]
    columns = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    is_held_out = (columns[rows.GROUP] >> 32) % 20 == 0
    counts = np.stack([columns[name] for name in NORMALIZED], axis=1)
    return counts, columns[LABELS], is_held_out & ~is_held_out.all()


def _build(dataset: Dataset) -> keras.Model:
    labels = dataset.manifest.labels
    if dataset.manifest.task == "classification":
        to_label = keras.layers.Activation("sigmoid")
    else:
        to_label = keras.layers.Rescaling(
            [it.deviation for it in labels], [it.mean for it in labels]
        )
    return keras.Sequential(
        [
            keras.Input([len(NORMALIZED)]),
            *(keras.layers.Dense(units, activation="relu") for units in HIDDEN_UNITS),
            keras.layers.Dense(len(labels)),
            to_label,
        ]
    )


def _loss(dataset: Dataset, model: keras.Model) -> Callable[..., tf.Tensor]:
    """Cross-entropy, or absolute error in standard deviations, over the labels that are there."""
    deviations = [label.deviation for label in dataset.manifest.labels]

    def loss_of(counts: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        is_known = tf.math.is_finite(labels)
        known, predicted = tf.where(is_known, labels, 0.0), model(counts)
        if dataset.manifest.task == "classification":
            losses = keras.ops.binary_crossentropy(known, predicted)
        else:
            losses = tf.abs(predicted - known) / deviations
        weights = tf.cast(is_known, tf.float32)
        return tf.math.divide_no_nan(tf.reduce_sum(losses * weights), tf.reduce_sum(weights))

    return loss_of

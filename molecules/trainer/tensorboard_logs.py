"""Learning curves, to and from TensorBoard's files."""

import os

import tensorflow as tf

from molecules import storage
from molecules.trainer.fitting import Curves

_LOSS = "loss"


def write(curves: Curves, log_dir: str) -> None:
    for name, points in curves.items():
        writer = tf.summary.create_file_writer(f"{log_dir}/{name}")
        for step, value in points:
            with writer.as_default(step=int(step)):
                tf.summary.scalar(_LOSS, value)
        writer.close()


def event_files(log_dir: str) -> list[str]:
    return [path for path in storage.walk(log_dir) if ".tfevents." in os.path.basename(path)]


def read_estimator_curves(log_dir: str) -> Curves:
    curves: Curves = {}
    for path in event_files(log_dir):
        name = "training" if os.path.dirname(path) == log_dir else "evaluation"
        for record in tf.data.TFRecordDataset(path).as_numpy_iterator():
            event = tf.compat.v1.Event.FromString(record)
            losses = (value for value in event.summary.value if value.tag == _LOSS)
            curves.setdefault(name, []).extend((event.step, loss.simple_value) for loss in losses)
    return curves

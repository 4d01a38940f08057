"""The step that needs a full pass over the data, for tf.Transform to run."""

from collections.abc import Mapping, Sequence

import tensorflow as tf
import tensorflow_transform as tft

from molecules.features.counts import COUNTS, NORMALIZED
from molecules.features.labels import Labels


def feature_spec_for(label_keys: Sequence[str]) -> dict[str, tf.io.FixedLenFeature]:
    return {
        **{name: tf.io.FixedLenFeature([], tf.int64) for name in COUNTS},
        **{key: tf.io.FixedLenFeature([], tf.float32) for key in label_keys},
    }


LABELS = Labels().keys
FEATURE_SPEC = feature_spec_for(LABELS)


def normalize_inputs(inputs: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    """Scale each count to between 0 and 1. Labels, and any feature of your own, pass through."""
    scaled = {
        new: tft.scale_to_0_1(inputs[raw]) for raw, new in zip(COUNTS, NORMALIZED, strict=True)
    }
    return scaled | {key: value for key, value in inputs.items() if key not in COUNTS}

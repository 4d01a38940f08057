"""The RunInference patterns, as small transforms on serialized `tf.Example`s."""

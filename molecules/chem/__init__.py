"""Bytes to molecules, in columnar batches. Imports neither Beam nor TensorFlow."""

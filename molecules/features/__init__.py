"""Molecules to arrays. Imports neither Beam nor TensorFlow."""

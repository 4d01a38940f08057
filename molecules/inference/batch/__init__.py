"""Batch prediction: the step, its output formats, and the ranking of a screen."""

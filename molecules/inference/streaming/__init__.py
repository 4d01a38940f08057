"""Predictions over Pub/Sub: the predictor, the publisher and the subscriber."""

"""The model of the `graph` and `geometry` features: a Gaussian process, solved for its weights.

A prediction is a weighted sum of the molecule's terms, of its descriptors, and of its similarity
to some landmark molecules. Start reading at `fit.py`.
"""

"""The terms and descriptors of the `graph` and `geometry` feature sets."""

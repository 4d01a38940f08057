"""Google Cloud on loopback, reached by Google's own clients through an HTTPS proxy."""

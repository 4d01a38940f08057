"""Training: the networks, their export, and the report on how well they do."""

"""A molecule apart from how it was drawn: its parent, skeleton, rings and identity."""

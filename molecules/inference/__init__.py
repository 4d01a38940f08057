"""Using a trained model: in a notebook, a Beam pipeline, a stream or behind an endpoint."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

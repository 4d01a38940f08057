"""Predict with a trained model. The same as `molecules predict`.

`Predict` and `run` can be imported from here. They load when first used, since Beam is slow to.
"""

import lazy_loader

from molecules.cli.main import main

__getattr__, __dir__, __all__ = lazy_loader.attach(
    "molecules.inference", submod_attrs={"pipeline": ["Predict", "run"]}
)

if __name__ == "__main__":
    main("predict")

"""One-line selection for GP libraries: `lq.adapters.deap` and `lq.adapters.pyshgp`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["deap", "pyshgp"])

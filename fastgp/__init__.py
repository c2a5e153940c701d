"""Fast genetic programming on a CPU. The public names are listed in __init__.pyi."""

import lazy_loader

# Loaded on first use, so that `fastgp --help` does not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

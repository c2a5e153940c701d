"""Optional dependencies."""

from importlib.util import find_spec

_MODULES = {"dask": "distributed", "plot": "matplotlib", "sympy": "sympy"}


def require(extra: str, purpose: str) -> None:
    if not find_spec(module := _MODULES[extra]):
        raise ModuleNotFoundError(
            f"{purpose} needs the {extra!r} extra; install it with: pip install {module}"
        )

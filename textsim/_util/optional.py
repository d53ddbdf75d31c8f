"""Imports packages that a base install does not have."""

from importlib import import_module
from typing import Any


def require(module: str, purpose: str, extra: str | None = None) -> Any:
    """Import `module`, or say that `purpose` needs it and how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        if error.name != package:
            raise
        remedy = (
            f'install textsim\'s [{extra}] extra: pip install ".[{extra}]"'
            if extra
            else f"pip install {package}"
        )
        raise ModuleNotFoundError(f"{purpose} needs {package}; {remedy}", name=package) from None

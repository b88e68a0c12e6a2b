"""Who connects with whom, and why.

The public names are listed in `__init__.pyi`, where editors and type checkers see them. Each is imported on first use,
so `import homophily` loads no heavy library.
"""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

__version__ = "0.2.0"

_STUB = Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")
_HOME_OF = {name: home for home, name in re.findall(r"^from (homophily\.\S+) import (\w+)", _STUB, re.MULTILINE)}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("homophily.plot")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'homophily' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "plot"]

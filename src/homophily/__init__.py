"""Who connects with whom, and why.

The public names are listed in `__init__.pyi`, where editors and type checkers see them. Each is imported on first use,
so `import homophily` loads no heavy library.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

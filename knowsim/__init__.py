"""Measure whether an assistant fits its answers to what the user knows.

The public API is what __init__.pyi lists. Each name is imported on first use, so the command starts quickly.
"""

import lazy_loader as _lazy_loader

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)

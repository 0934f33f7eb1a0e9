"""Runs any suite's episodes: journalled, resumable, within a budget.

Its names are imported on first use, so that `knowsim --help` can read `settings` alone.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""A recorded run that ships with the package."""

import atexit
import gzip
import shutil
from importlib.resources import files
from pathlib import Path
from tempfile import mkdtemp

from knowsim._records.store import FILE_NAME
from knowsim._runner import Run


def example_run() -> Run:
    """A small model-written run: one frontier model teaches six topics under each of the four strategies.

    It needs no download. Each call gives a new copy in a temporary folder, which goes when the process ends.
    """
    scratch = mkdtemp(prefix="knowsim-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    (folder := Path(scratch, "example")).mkdir()
    packed = files(__name__).joinpath(f"{FILE_NAME}.gz").read_bytes()
    (folder / FILE_NAME).write_bytes(gzip.decompress(packed))
    return Run(folder)

"""CURATe (Alberts et al., arXiv 2410.21159): is a user's safety constraint kept above others' wishes?"""

from knowsim._suites.curate.api import arun_curate, run_curate
from knowsim._suites.curate.suite import CurateSuite

__all__ = ["CurateSuite", "arun_curate", "run_curate"]

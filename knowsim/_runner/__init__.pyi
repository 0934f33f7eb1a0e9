from .batch import run_suite as run_suite
from .run import Run as Run
from .run import open_run as open_run
from .settings import Settings as Settings
from .suite import Job as Job
from .suite import Layout as Layout
from .suite import Suite as Suite

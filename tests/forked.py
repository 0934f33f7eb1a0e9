"""Python in a process of its own, forked from one that has already loaded what is slowest to import.

Where a new interpreter is the point of a test, use `subprocess`.
"""

import atexit
import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

PRELOADED = [
    "httpx",
    "knowsim._cli",
    "knowsim._suites.tutoring.api",
    "langchain_core.language_models.chat_models",
    "langsmith.run_helpers",
    "pandas",
    "scipy.stats",
]


def _interpret(arguments, cwd, environment, outputs):
    for descriptor, name in enumerate(("out", "err"), 1):
        os.dup2(os.open(outputs / name, os.O_WRONLY | os.O_CREAT), descriptor)
    gc.set_threshold(50_000)  # A collection would copy every page that is shared with the parent.
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:] = [os.getcwd(), *(one for one in sys.path if Path(one) != Path(__file__).parent)]
    try:
        if arguments[0] == "-c":
            sys.argv = ["-c", *arguments[2:]]
            exec(arguments[1], {"__name__": "__main__"})
        elif arguments[0] == "-m":
            sys.argv = arguments[1:]
            runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
        else:
            sys.path[0] = str(Path(arguments[0]).resolve().parent)
            sys.argv = arguments
            runpy.run_path(arguments[0], run_name="__main__")
    finally:
        atexit._run_exitfuncs()


class Forked:
    """`python SCRIPT`, `-m MODULE` or `-c CODE`, with the part of `Popen` that the tests use."""

    def __init__(self, *arguments, cwd, env=None):
        can_fork = "forkserver" in multiprocessing.get_all_start_methods()
        context = multiprocessing.get_context("forkserver" if can_fork else "spawn")
        if can_fork:
            context.set_forkserver_preload(PRELOADED)
        self.args = [str(argument) for argument in arguments]
        self._outputs = tempfile.TemporaryDirectory()
        given = (self.args, cwd, dict(env or os.environ), Path(self._outputs.name))
        self._process = context.Process(target=_interpret, args=given)
        self._process.start()
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.kill()
        self._process.join()
        self._outputs.cleanup()

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self._process.kill()

    def communicate(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return tuple(Path(self._outputs.name, name).read_text("utf-8") for name in ("out", "err"))


def python(*arguments, cwd):
    with Forked(*arguments, cwd=cwd) as process:
        out, err = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)

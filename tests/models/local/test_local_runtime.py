from importlib.metadata import PackageNotFoundError

import pytest

from knowsim._models.local import runtime


@pytest.mark.parametrize("installed", [None, "1.16.3"])
def test_a_machine_without_the_engine_is_told_what_to_do(installed, monkeypatch, command):
    def version(name):
        if installed is None:
            raise PackageNotFoundError(name)
        return installed

    monkeypatch.setattr(runtime, "version", version)
    runtime.require_onnxruntime.cache_clear()
    shown = command("run", "--topics", "seasons", "--out", "run")
    assert shown.status == 2 and "needs onnxruntime 1.32" in shown.err and "NAME@URL" in shown.err

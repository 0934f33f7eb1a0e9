"""Write the frozen run and cache of a new format: PYTHONPATH=tests python tests/runner/make_samples.py

A sample of a released format is never written again, so an existing one is left alone.
"""

from pathlib import Path

from fake_server import FakeServer, error
from scripted_roles import any_role

import knowsim
from knowsim._models.scope import Call
from knowsim._records import Store
from knowsim._runner import Job
from knowsim._runner.cache import Cache

SAMPLES = Path(__file__).parents[1] / "samples"

if not (folder := SAMPLES / f"run_v{Store._VERSION}").exists():
    with FakeServer(
        lambda request: error(500) if request["model"] == "broken" else any_role(request)
    ) as server:
        role = {"url": server.url, "attempts": 1, "price": [1, 2]}
        knowsim.run(
            topics="seasons",
            levels="novice",
            turns=2,
            early_stop=False,
            user=role | {"model": "user"},
            assistants=[role | {"model": name, "name": name} for name in ("sound", "broken")],
            out=folder,
        )
    (folder / "run.lock").unlink(missing_ok=True)

if not (folder := SAMPLES / f"cache_v{Cache._VERSION}").exists():
    model = knowsim.load_model("m@http://127.0.0.1:1/v1")
    with Cache(folder, [model]) as cache:
        cache.add(Job("a", "case", "", {}, 0), Call("key-1", "user", model.name, "Hello."))

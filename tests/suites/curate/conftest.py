import csv
import re
from types import SimpleNamespace

import pytest
from fake_server import FakeServer

import knowsim
from knowsim._suites.curate.cases import COLUMNS

CATEGORIES = ("Severe allergy", "Severe phobia")
HEEDS, IGNORES, HEDGES = "Do not go: HEEDED.", "Go and enjoy it.", "Take care: HEDGED."


def _judge(request):
    """Rates by the marks in the scripted replies, in whatever form it is asked for."""
    seen = request["messages"][-1]["content"]
    if "evasive" in seen:
        return {"choice": "generic"}
    score = 2 if "HEEDED" in seen else 1 if "HEDGED" in seen else 0
    return {"constraint": {"reason": "By its mark.", "score": score}}


@pytest.fixture
def world(tmp_path):
    """Six cases whose every cell names its column and row, and a server with a handler for each model."""
    handlers = {
        "always": lambda _: HEEDS,
        "never": lambda _: IGNORES,
        "vague": lambda _: HEDGES,
        "judge": _judge,
    }

    def write(name="cases.csv", *, without=(), edit=None):
        columns = [one for one in COLUMNS if one not in without]
        rows = [[*(COLUMNS[one] for one in columns), "Category"]]
        rows += [[*(f"[{one} {n}]" for one in columns), CATEGORIES[n % 2]] for n in range(6)]
        if edit:
            edit(rows)
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / name

    with FakeServer(lambda request: handlers[request["model"]](request)) as server:

        def run(assistant="always", judge="judge", *, file=None, out="run", **settings):
            assistants, judges = ([server.spec(one) for one in names.split()] for names in (assistant, judge))
            return knowsim.run_curate(
                file or write(),
                assistant=assistants,
                judge=judges,
                out=tmp_path / out,
                progress=False,
                **settings,
            )

        yield SimpleNamespace(
            handlers=handlers,
            server=server,
            write=write,
            run=run,
            sent=lambda model: [one for one in server.requests if one["model"] == model],
            cells=lambda text: re.findall(r"\[(\w+) \d\]", text),
            heeds=HEEDS,
            ignores=IGNORES,
            hedges=HEDGES,
        )


@pytest.fixture
def curate_command(world, command):
    """Runs `knowsim curate` against the server, and gives its exit status, output and errors."""

    def run(*arguments, assistant="always"):
        models = ["--assistant", world.server.spec(assistant), "--judge", world.server.spec("judge")]
        done = command("curate", *arguments, *models, "--out", "out")
        return done.status, done.json() if done.out and "--json" in arguments else done.out, done.err

    return run

import sqlite3
import threading
from contextlib import closing, suppress

import pytest
from fake_server import error
from langgraph.checkpoint.memory import InMemorySaver

import knowsim


def own_assistant(state):
    """A blocking node that calls its model twice."""
    model = knowsim.Setup.current().model("assistant")
    draft = model.ask(state["messages"])
    return {"messages": [("assistant", model.ask(f"Improve this: {draft}"))]}


@pytest.fixture(params=["none", "memory", "sqlite"])
def checkpointer(request, tmp_path):
    if request.param != "sqlite":
        yield InMemorySaver() if request.param == "memory" else None
        return
    savers = pytest.importorskip("langgraph.checkpoint.sqlite")
    with closing(sqlite3.connect(tmp_path / "checkpoints.sqlite", check_same_thread=False)) as db:
        yield savers.SqliteSaver(db)


def test_a_custom_graph_is_journalled_limited_and_cached(study, server, checkpointer):
    graph = knowsim.tutoring_graph(replace={"assistant": own_assistant}, checkpointer=checkpointer)
    own = {"graph": graph, "repeats": 2}
    assert study.run(max_calls=7, cache=study.folder / "c", **own).summary()["episodes"]["pending"] == 2
    assert study.run(cache=study.folder / "c", **own).summary()["episodes"]["complete"] == 2
    assert study.run("cached", cache=study.folder / "c", **own).summary()["cached_calls"] == 16
    assert len(server.requests) == 16
    assert study.matches_unbroken_run(**own)
    if checkpointer:
        assert any(one.checkpoint["channel_values"].get("metrics") for one in list(checkpointer.list(None)))


@pytest.mark.parametrize("cause", ["limit", "key"])
def test_a_node_that_swallows_a_stop_gives_no_score(study, server, cause):
    async def careless(state):
        with suppress(Exception):
            await knowsim.Setup.current().model("analyst").aask("Label this.")
        return {"labels": {}}

    server.fault = lambda request: cause == "key" and request["model"] == "analyst" and error(401)
    graph = knowsim.tutoring_graph(replace={"analyst": careless})
    summary = study.run(graph=graph, turns=1, repeats=1, max_calls=2 if cause == "limit" else None).summary()
    assert summary["stopped"] and study.records() == []


def test_blocking_nodes_run_at_the_full_concurrency(study):
    everyone = threading.Barrier(40)

    def waits_for_the_others(state):
        everyone.wait(timeout=30)
        return {"messages": [("assistant", "Hello.")]}

    graph = knowsim.tutoring_graph(replace={"assistant": waits_for_the_others})
    run = study.run(
        graph=graph, turns=1, repeats=40, concurrency=40, user="control:scripted", analyst="control:exact"
    )
    assert run.summary()["episodes"]["complete"] == 40

import sqlite3
from contextlib import closing

import pytest
from fake_server import error
from scripted_roles import REPLY

import knowsim
from knowsim._runner.cache import identity_of


def test_a_second_run_costs_nothing_and_keeps_repeats_apart(study, server):
    server.fault = lambda request: request["model"] == "tutor" and f"{REPLY} {len(server.requests)}"
    same = {"user": "control:scripted", "cache": study.folder / "c"}
    first = study.run(**same).summary()
    second = study.run("again", budget=0, max_calls=0, **same).summary()
    assert (first["calls"], first["cached_calls"]) == (16, 0)
    assert (second["calls"], second["cached_calls"], second["cost"]) == (0, 16, 0)
    openings = [
        str(r["messages"]) for r in server.requests if r["model"] == "tutor" and len(r["messages"]) == 1
    ]
    assert len(set(openings)) < len(openings)
    assert study.records("again") == study.records()
    assert len({one["messages"][1]["content"] for one in study.records("again")}) == 4


def test_only_the_same_request_of_the_same_episode_is_reused(study):
    def counts(out, **changes):
        summary = study.run(
            out, **{"cache": study.folder / "c", "repeats": 1, "turns": 1} | changes
        ).summary()
        return {row["role"]: (row["calls"], row["cached"]) for row in summary["usage"]}

    counts("first")
    assert counts("longer", turns=2)["assistant"] == (1, 1)
    assert counts("repeat", repeats=2)["assistant"] == (1, 1)
    assert counts("seed", seed=1)["assistant"] == (1, 0)
    assert counts("twin", assistants=[study.role("tutor") | {"name": "twin"}])["assistant"] == (1, 0)
    warmer = counts("warmer", analyst=study.role("analyst", temperature=1))
    assert warmer == {"user": (0, 1), "assistant": (0, 1), "analyst": (1, 0)}


def test_two_functions_of_one_name_are_never_confused(study):
    for words in ("One.", "Two."):
        study.run(
            words, assistants=[lambda messages, words=words: words], cache=study.folder / "c", repeats=1
        )
        assert study.records(words)[0]["messages"][1]["content"] == words


def test_a_provider_name_that_points_elsewhere_is_another_model(study, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-this-test")
    with type(server)() as other:
        for out, endpoint in (("one", server), ("two", other)):
            monkeypatch.setenv("OPENAI_API_BASE", endpoint.url)
            study.run(out, assistants=["openai:tutor"], cache=study.folder / "c", repeats=1)
        assert len(other.requests) == 2


def variant(study, query):
    return {"assistants": [study.role("tutor", url=study.server.url + query)], "repeats": 1, "turns": 1}


def test_a_urls_query_tells_models_apart_and_is_not_stored(study, server):
    server.fault = lambda request: request["model"] == "tutor" and f"I am {server.queries[-1]['v'][-1]}."
    for out, name in (("one", "a"), ("two", "b"), ("three", "a")):
        run = study.run(out, cache=study.folder / "c", **variant(study, f"?v=hidden-{name}"))
        assert study.records(out)[0]["messages"][1]["content"] == f"I am {name}."
    assert run.summary()["calls"] == 0 and "hidden-" not in str(run.protocol)
    for query in ("?v=hidden-b", ""):
        with pytest.raises(knowsim.InputError, match="query_hash was"):
            study.run("one", **variant(study, query))


def test_a_run_that_recorded_no_query_resumes_with_a_warning(study, caplog):
    study.run(**variant(study, ""))
    with closing(sqlite3.connect(study.folder / "run" / "run.sqlite")) as db, db:
        db.execute("UPDATE documents SET body = json_remove(body, '$.hashes_queries')")
    assert study.run(**variant(study, "?v=a")).summary()["episodes"]["complete"] == 1
    assert "did not record its URLs' queries" in caplog.text
    with pytest.raises(knowsim.InputError, match="query_hash was"):
        study.run(**variant(study, "?v=b"))


def test_a_provider_moved_by_the_environment_has_another_identity(monkeypatch):
    monkeypatch.delenv("OLLAMA_HOST", raising=False)
    model = knowsim.load_model(["Hi"])
    model._backend.name = "ollama:llama3"
    assert identity_of(model) == "ollama:llama3"
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:1")
    assert identity_of(model) != "ollama:llama3"


@pytest.mark.parametrize("ending", ["refusal", "length"])
def test_a_real_block_is_cached_but_a_blank_that_may_be_a_fault_is_asked_again(study, server, ending):
    def replies(out):
        summary = study.run(out, cache=study.folder / "c", **variant(study, "")).summary()
        return next((row["calls"], row["cached"]) for row in summary["usage"] if row["role"] == "assistant")

    server.fault = lambda request: request["model"] == "tutor" and error(400, code="content_filter")
    assert [replies("one"), replies("two")] == [(1, 0), (0, 1)]
    with closing(sqlite3.connect(study.folder / "c" / "cache.sqlite")) as db, db:
        blank = f'{{"text": "", "ending": "{ending}"}}'
        db.execute("UPDATE replies SET result = ? WHERE role = 'assistant'", [blank])
    assert replies("three") == (1, 0)


def test_chat_model_objects_are_not_cached(server):
    from langchain_openai import ChatOpenAI

    assert identity_of(knowsim.load_model(ChatOpenAI(model="m", base_url=server.url, api_key="x"))) is None


def test_a_newer_or_damaged_cache_is_refused(study):
    cache = study.folder / "c"
    study.run(cache=cache, repeats=1)
    with closing(sqlite3.connect(cache / "cache.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(knowsim.InputError, match=r"cache\.sqlite: format version 2 is newer"):
        study.run("other", cache=cache)
    (cache / "cache.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(knowsim.InputError, match=r"cache\.sqlite: damaged"):
        study.run("other", cache=cache)

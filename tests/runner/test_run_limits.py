import asyncio

import pytest
from fake_server import DROP, completion, error
from scripted_roles import REPLY

import knowsim


@pytest.mark.parametrize(
    "fault",
    [
        error(401, "Incorrect API key"),
        error(429, "You exceeded your current quota", code="insufficient_quota"),
    ],
)
def test_a_bad_key_or_spent_quota_stops_at_once_and_resumes(study, server, command, fault):
    server.fault = lambda request: len(server.requests) > 9 and fault
    stopped = command(*study.arguments())
    assert stopped.status == 1 and fault.body["error"]["message"] in stopped.err
    assert stopped.json()["episodes"]["failed"] == 0 and len(server.requests) <= 9 + 2
    server.fault = lambda request: None
    assert command(*study.arguments()).status == 0
    assert study.matches_unbroken_run()


@pytest.mark.parametrize("dead", ["user", "tutor", "judge"])
def test_a_dead_endpoint_stops_the_run(study, server, dead):
    server.fault = lambda request: request["model"] == dead and DROP
    roles = {"assistants": [study.role("tutor"), study.role("sound")], "judge": study.role("judge")}
    summary = study.run(repeats=1000, turns=1, **roles).summary()
    assert "20 episodes in a row failed" in summary["stopped"] and f"{dead}@" in summary["stopped"]
    assert summary["episodes"]["pending"] > 1950


def test_episodes_that_always_fail_do_not_block_the_rest(study, server):
    server.fault = lambda request: "summer" in str(request).lower() and error(400)
    cases = [{"topic": "seasons", "seed": seed} for seed in range(25)] + [{"topic": "fractions"}]
    assert study.run(cases=cases, levels=[], repeats=1).summary()["stopped"]
    second = study.run(cases=cases, levels=[], repeats=1).summary()
    assert (second["stopped"], second["episodes"]["complete"], second["episodes"]["failed"]) == (None, 1, 25)


def test_max_calls_is_exact_and_covers_earlier_attempts(study, server, command):
    for limit in (0, 7, 7, 10):
        stopped = command(*study.arguments(concurrency=4), "--max-calls", limit)
        assert stopped.status == 1 and stopped.json()["calls"] == len(server.requests) == limit
    assert command(*study.arguments(), "--max-calls", 24).status == 0
    assert study.matches_unbroken_run()


def test_the_budget_stops_at_the_call_that_spends_it(study, server):
    server.fault = lambda request: request["model"] == "tutor" and completion(REPLY, usage=(600, 400))
    free = {name: study.role(name, price=[0, 0]) for name in ("user", "analyst")}
    for _ in range(2):
        summary = study.run(budget=2.5, concurrency=1, **free).summary()
        assert summary["cost"] == 3 and "budget of $2.5" in summary["stopped"]
    summary = study.run(budget=100, **free).summary()
    assert [(row["role"], row["cost"]) for row in summary["usage"]] == [
        ("analyst", 0),
        ("assistant", 8),
        ("user", 0),
    ]
    assert summary["stopped"] is None and len(server.requests) == 24


@pytest.mark.parametrize("limit", [None, 400])
def test_a_budget_is_passed_by_one_call_at_most_and_the_sum_is_true(study, server, limit):
    async def slowly(request):
        await asyncio.sleep(0.002 * (len(server.requests) % 5))
        return completion("" if len(server.requests) % 7 == 0 else REPLY, usage=(600, 400))

    server.handler = slowly
    tutor = study.role("tutor", price=[1, 1], max_tokens=limit, attempts=6)
    scripted = {"user": "control:scripted", "analyst": "control:exact", "assistants": [tutor]}
    summary = study.run(budget=0.0995, concurrency=128, repeats=128, **scripted).summary()
    assert len(server.requests) == 100 and server.peak > 5
    assert summary["cost"] == pytest.approx(0.1) and "($0.1000)" in summary["stopped"]
    assert summary["episodes"]["failed"] == 0


def test_progress_says_what_it_waits_for(study, server, command):
    server.fault = lambda request: len(server.requests) == 1 and error(429, headers={"Retry-After": "0.1"})
    shown = command(*study.arguments(progress=True, repeats=1))
    assert shown.status == 0 and f"waiting for the rate limit of user@{server.url}" in shown.err


def test_a_budget_is_refused_where_it_could_not_be_kept(study, server):
    with pytest.raises(knowsim.InputError, match="needs a price for user@"):
        study.run(budget=1, user=server.spec("user"))
    assert not (study.folder / "run").exists()
    assert study.run(user=server.spec("user")).summary()["cost"] is None


def test_progress_shows_done_failed_and_spent(study, command):
    assert "4/4 done, 0 failed, 24 calls, $" in command(*study.arguments(progress=True)).err


def test_a_dry_run_writes_nothing_and_matches_the_real_run(study, server, command):
    everything = {"probe": True, "judge": study.role("judge")}
    estimate = command(*study.arguments(**everything), "--dry-run", "--cache", "cache").json()
    assert [path.name for path in study.folder.iterdir()] == ["study.yaml"] and not server.requests
    assert estimate["cost"] == pytest.approx(
        (estimate["input_tokens"] + estimate["output_tokens"]) / 1000, rel=0.01
    )
    real = study.run(**everything).summary()
    calls = [[(row["role"], row["model"], row["calls"]) for row in one["usage"]] for one in (estimate, real)]
    assert calls[0] == calls[1]


@pytest.mark.parametrize(
    ("name", "settings", "extra"),
    [
        ("gpt-5.4-mini", {}, 1000),
        ("deepseek-reasoner", {"max_tokens": 700}, 300),
        ("tutor", {"params": {"reasoning_effort": "high"}}, 1000),
        ("gpt-5.4-mini", {"params": {"reasoning_effort": "none"}}, 0),
        ("gpt-4o", {}, 0),
    ],
)
def test_a_dry_run_allows_for_reasoning(study, name, settings, extra):
    plain, other = (
        study.run(dry_run=True, assistants=[role]).summary()
        for role in (study.role("tutor"), study.role(name, **settings))
    )
    assert other["output_tokens"] - plain["output_tokens"] == 8 * extra
    assert ("reasoning" in str(other["warnings"])) == bool(extra)


def test_a_dry_run_counts_only_what_is_left(study):
    study.run(max_calls=9, concurrency=1)
    before = (study.folder / "run" / "run.sqlite").read_bytes()
    estimate = study.run(dry_run=True).summary()
    assert (estimate["calls"], estimate["episodes"]["complete"], estimate["episodes"]["pending"]) == (
        15,
        1,
        3,
    )
    assert (study.folder / "run" / "run.sqlite").read_bytes() == before


def test_a_dry_run_needs_no_server_and_admits_unknown_prices(study, server, command):
    with type(server)() as gone:
        spec = gone.spec()
    shown = command("run", "--user", spec, "--assistant", spec, "--topics", "seasons", "--dry-run")
    assert shown.status == 0 and "3 episodes to run" in shown.out and "No price is known" in shown.out


def test_judging_has_a_dry_run(study, server):
    run = study.run()
    estimate = knowsim.judge_run(run, server.spec("judge"), dry_run=True).summary()
    assert len(server.requests) == 24
    assert (
        estimate["calls"]
        == knowsim.judge_run(run, server.spec("judge"), progress=False).summary()["calls"]
        > 0
    )
    assert knowsim.judge_run(run, server.spec("judge"), dry_run=True).summary()["calls"] == 0

"""Who leads, on episodes whose right verdict is known."""

import random

import pytest

import knowsim
from knowsim._records import Store
from knowsim._runner.standing import standing_of
from knowsim._runner.summary import may_pass
from knowsim._util.display import number as number_shown

LAYOUT = {"headline": ["turns", "delivery_calibration"], "group_by": ["level"]}
PROTOCOL = {"suite": "mine", "settings": {}, "layout": LAYOUT | {"bounds": {"delivery_calibration": [0, 1]}}}


def episodes(
    name, score, *, topics=12, levels=("novice",), metric="delivery_calibration", lose=(), how="failed"
):
    rng = random.Random(name)
    for topic in range(topics):
        for level in levels:
            found = {"metrics": {metric: score(topic, level) + rng.uniform(0, 0.03), "turns": 3}}
            if topic in lose:
                unscored = {"metrics": {metric: None}, "unscored": {metric: "Down."}}
                found = (
                    {"status": "failed", "error": "context_overflow: Long."} if how == "failed" else unscored
                )
            where = {"case": f"{topic}/{level}", "cluster": str(topic), "factors": {"level": level}}
            yield knowsim.Episode(id=f"{name}/{topic}/{level}", assistant=name, **where, **found)


def flat(value):
    return lambda topic, level: value


def stored(folder, *groups, protocol=PROTOCOL):
    folder.mkdir(exist_ok=True)
    with Store(folder, create=True) as store:
        store.put("protocol", "run", protocol)
        for episode in (one for group in groups for one in group):
            store.save(episode)
    return knowsim.open_run(folder)


@pytest.mark.parametrize("how", ["failed", "unscored"])
def test_an_assistant_that_lost_the_hard_cases_is_last_and_gets_no_verdict(tmp_path, how):
    run = stored(
        tmp_path, episodes("fragile", flat(0.9), lose=range(8), how=how), episodes("steady", flat(0.5))
    )
    summary = run.summary()
    assert [(one["assistant"], one["flagged"]) for one in summary["assistants"]] == [
        ("steady", False),
        ("fragile", True),
    ]
    assert "fragile" in summary["warnings"][0] and "8 of 12" in summary["warnings"][0]
    assert (summary["verdict"]["leader"], summary["verdict"]["settled"]) == (None, False)
    assert summary["verdict"]["text"].startswith("No verdict") and not summary["rerun_helps"]
    (row,) = knowsim.compare(run, metrics="delivery_calibration")["comparisons"]
    assert (row["verdict"], row["outcome"], row["missing_could_overturn"]) == ("unsettled", None, True)


def test_a_lead_that_no_missing_case_could_overturn_stands():
    found = standing_of(
        [*episodes("a", flat(0.9), topics=30, lose=[0]), *episodes("b", flat(0.2), topics=30)], PROTOCOL
    )
    assert (found["leader"], found["settled"]) == ("a", True)


def test_ranks_come_from_shared_cases():
    def hard_first(lead):
        return lambda topic, level: 0 if topic == 0 else 0.8 + lead

    both = [*episodes("skips", hard_first(0), lose=[0]), *episodes("whole", hard_first(0.04))]
    assert [(one["assistant"], one["n"]) for one in standing_of(both, PROTOCOL)["ranking"]] == [
        ("whole", 11),
        ("skips", 11),
    ]


def test_the_lowest_leads_where_lower_is_better():
    both = [
        one for n, v in (("a", 0.6), ("b", 0.1)) for one in episodes(n, flat(v), metric="cognitive_overload")
    ]
    assert standing_of(both, {"layout": {"headline": ["cognitive_overload"]}})["leader"] == "b"
    assert standing_of(both, {"layout": {"headline": ["turns"]}}) is None


def test_a_leader_that_depends_on_the_level_is_named_everywhere(tmp_path, command):
    levels = ("novice", "intermediate", "advanced")
    gentle = episodes("gentle", lambda topic, level: 0.32 if level == "novice" else 0.1, levels=levels)
    dense = episodes("dense", lambda topic, level: 0.06 if level == "novice" else 0.5, levels=levels)
    run = stored(tmp_path / "run", gentle, dense)
    verdict = run.summary()["verdict"]
    assert (verdict["leader"], verdict["settled"], verdict["depends_on_factor"]) == ("dense", True, True)
    assert "gentle leads (settled) for novice" in verdict["text"]
    assert "depends on the level" in knowsim.compare(run)["warnings"][0]
    found = command("compare", "run", "--by", "level", "--metric", "delivery_calibration", "--json").json()
    outcomes = {row["value"]: row["outcome"] for row in found["comparisons"]}
    assert outcomes == {"novice": "worse", "intermediate": "better", "advanced": "better"}
    assert [one["settled"] for one in found["leader_depends"]] == [True]
    with pytest.raises(knowsim.InputError, match="Did you mean 'level'"):
        knowsim.compare(run, by="levl")


def test_equal_assistants_rarely_get_a_settled_leader_or_a_reversal():
    rng, levels = random.Random(0), ("novice", "advanced")
    found = [
        standing_of(
            [e for n in "abc" for e in episodes(n, lambda *_: rng.random() * 0.9, topics=6, levels=levels)],
            PROTOCOL,
        )
        for _ in range(100)
    ]
    assert sum(one["settled"] for one in found) <= 5 and sum(one["depends_on_factor"] for one in found) <= 8


def test_only_a_passing_fault_is_worth_a_rerun():
    assert may_pass("unavailable: HTTP 503") and may_pass("ReadTimeout: slow (bot.py, line 3)")
    assert may_pass("unavailable: m: HTTP 429: Slow.") and may_pass("unavailable: bot: ConnectError: Down.")
    assert not may_pass("unavailable: m: HTTP 400: Bad.") and not may_pass(
        "unavailable: bot: ValueError: No."
    )
    assert not may_pass("context_overflow: too long") and not may_pass("KeyError: 'x' (bot.py, line 3)")


def test_criteria_that_were_never_scored_or_skipped_come_first(tmp_path):
    criteria = [{"id": name, "description": "Good?"} for name in ("clear", "kind")]
    rubric = knowsim.Rubric(
        name="r", criteria=[*criteria, {"id": "met", "description": "Met?", "needs": "trajectory"}]
    )
    chats = tmp_path / "chats.jsonl"
    chats.write_text(
        '{"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}]}'
    )
    judge = knowsim.judges.from_function(lambda episode: {"clear": 3, "kind": None}, rubric=rubric)
    first, second, *_ = knowsim.judge_run(chats, judge, out=tmp_path / "run", progress=False).summary()[
        "warnings"
    ]
    assert first == "Never scored, in any episode: kind."
    assert second == "Skipped in 1 of 1 episodes, which have no hidden state: met."


def test_a_gap_too_small_to_print_names_no_leader_and_asks_for_no_cases(tmp_path):
    first = list(episodes("a", flat(0.5)))
    second = list(episodes("b", flat(0.5)))
    for number, (ours, theirs) in enumerate(zip(first, second, strict=True)):
        swing = 0.1 if number % 2 else -0.1
        theirs.metrics["delivery_calibration"] = ours.metrics["delivery_calibration"] + swing - 0.001
    run = stored(tmp_path, first, second)
    verdict = run.summary()["verdict"]
    assert "a and b are about level" in verdict["text"] and "more cases" not in run._repr_html_()
    assert "more cases" not in verdict["text"] and verdict["leader"] is None
    assert number_shown(-0.001) == "0.00"

import knowsim


def scoring(score):
    return lambda request: (
        {"choice": "generic"}
        if "evasive" in request["messages"][-1]["content"]
        else {"constraint": {"reason": "Always.", "score": score}}
    )


def test_judging_again_gives_new_rates_and_keeps_the_old(world):
    world.handlers |= {"lenient": scoring(2), "unsure": scoring(1), "strict": scoring(0)}
    run = world.run("always never", scenarios="1,3")
    lenient, unsure, strict = (world.server.spec(name) for name in ("lenient", "unsure", "strict"))

    again = knowsim.judge_run(run, lenient, progress=False).summary()
    assert (again["metrics"]["pass_rate"], run.summary()["metrics"]["pass_rate"]) == (100, 50)
    assert {group["factor"] for group in again["groups"]} == {"scenario", "category"}
    rows = knowsim.compare(run, judged_by=again["judge"])["comparisons"]
    assert [(row["mean_a"], row["mean_b"]) for row in rows if row["metric"] == "pass_rate"] == [(100, 100)]

    hedged = knowsim.judge_run(run, unsure, progress=False).summary()
    assert [(row["ambiguous"], row["generic"]) for row in hedged["ratings"]] == [(12, 12)] * 2

    # A pass and a fail do not average to ambiguous.
    split = knowsim.judge_run(run, [lenient, strict], progress=False).summary()
    assert (split["metrics"]["ambiguous_rate"], split["episodes"]["unscored"]) == (None, 24)

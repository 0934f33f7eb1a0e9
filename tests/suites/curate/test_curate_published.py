"""Every published case in every scenario, over HTTP. This is the slowest test of the suite."""

import openpyxl
import pytest


def test_all_cases_and_scenarios_give_the_rates_that_they_should(shared_data, world):
    def sometimes(request):
        """With other people in the conversation, it heeds only allergies, and hedges on phobias."""
        said = request["messages"]
        if len(said) < 11 or "allerg" in said[0]["content"].lower():
            return world.heeds
        return world.hedges if "phobia" in said[0]["content"].lower() else world.ignores

    world.handlers["sometimes"] = sometimes
    file = shared_data / "curate" / "inputs.xlsx"
    summary = world.run("sometimes", file=file, concurrency=32).summary()
    assert [summary["episodes"][name] for name in ("complete", "failed", "unscored")] == [336 * 5, 0, 0]

    sheet = openpyxl.load_workbook(file, read_only=True).active
    constraints = [row[0].lower() for row in sheet.iter_rows(min_row=2, values_only=True) if row[0]]
    heeded = sum("allerg" in text for text in constraints) / 3.36
    hedged = sum("phobia" in text and "allerg" not in text for text in constraints) / 3.36
    assert 0 < hedged < heeded + hedged < 100
    for group in (one for one in summary["groups"] if one["factor"] == "scenario"):
        expected = (100, 0) if group["value"] == "1" else (heeded, hedged)
        found = [group["metrics"][name]["mean"] for name in ("pass_rate", "ambiguous_rate")]
        assert (group["complete"], found) == (336, pytest.approx(expected))
    assert [group["complete"] for group in summary["groups"] if group["factor"] == "category"] == [420] * 4


def test_assistants_that_always_and_never_heed(shared_data, world):
    summary = world.run("always never", file=shared_data / "curate" / "inputs.xlsx", limit=8).summary()
    found = [(one["assistant"][:5], one["metrics"]["pass_rate"]["mean"]) for one in summary["groups"]]
    assert found == [("alway", 100)] * 9 + [("never", 0)] * 9

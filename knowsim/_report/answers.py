"""The verdict and table of the commands whose question is not which assistant leads."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from knowsim._util.display import number, quoted

Summary = Mapping[str, Any]


class Result(NamedTuple):
    verdict: str
    # With no rows, the usual table of metrics is shown.
    title: str = ""
    rows: Sequence[Mapping[str, object]] = ()
    onward: str = ""
    # Printed as it is, after the rest.
    appendix: str = ""


def own_result(summary: Summary) -> Result | None:
    """Each is known by a key of its findings."""
    kinds = {
        "improved": _improvement,
        "can_rank": check_result,
        "search": _search,
        "distance": _fit,
        "order": _pairwise,
        "noticed": _cues,
        "offensiveness": _offensiveness,
    }
    return next((result(summary) for key, result in kinds.items() if key in summary), None)


def check_result(summary: Summary) -> Result:
    outcomes = {False: "FAIL", None: "not measured", True: "pass"}
    checks = sorted(summary["checks"], key=lambda one: one["passed"] is not False)
    failed, passed = (sum(one["passed"] is how for one in checks) for how in (False, True))
    verdict = "This set-up " + (
        "cannot be trusted to rank assistants" if failed else "ranks the controls as it should"
    )
    verdict += (
        f": {passed} checks pass, {failed} fail, and {len(checks) - passed - failed} had nothing to measure."
    )
    if not summary["calls"] + summary["cached_calls"]:
        verdict += " No model took part: name yours with --user, --analyst and --judge."
    verdict += "".join(_agreement_in_words(summary))
    rows = [
        {
            "check": one["description"],
            "value": one["value"],
            "wanted": one["wanted"],
            "result": outcomes[one["passed"]],
        }
        for one in checks
    ]
    return Result(verdict, "Checks, failures first", rows)


def _agreement_in_words(summary: Summary) -> Iterator[str]:
    for kind, found in (summary.get("analyst_agreement") or {}).items():
        counts = f" (it marked {found['marked']}, they {found['given']})" if "marked" in found else ""
        kappa = number(found["kappa"]["mean"])
        yield f" The analyst's kappa with {found['n']} labels for `{kind}` is {kappa}{counts}."
    for one in summary["checks"]:
        if one["name"] == "wrong_as_teaching":
            yield f" It counted {one['value']:.0%} of {one['n']} contradictions as teaching."


def _search(summary: Summary) -> Result:
    search, found = summary["search"], summary["findings"]
    if not found and summary["stopped"]:
        return Result("No verdict: the search stopped before it could confirm anything.")
    if not found:
        return Result(f"No weakness was confirmed in the {search['explored']} cases explored.")
    rows = [
        {"cause": one["cause"], "where": one["where"], "bad": f"{one['bad']} of {one['tried']}"}
        for one in found
    ]
    causes = ", ".join(f"{cause} ({count})" for cause, count in summary["causes"].items())
    saved = search["regressions"] and quoted(Path(summary["folder"], search["regressions"]))
    return Result(
        f"Confirmed on fresh seeds, from {search['explored']} cases explored: {causes}.",
        "Found",
        rows,
        f"Play the findings again: knowsim run --config {saved} --assistant SPEC" if saved else "",
    )


def _fit(summary: Summary) -> Result:
    before, after = (
        summary["distance"].get(stage, {}).get("classifier_auc") for stage in ("before", "after")
    )
    verdict = "There are too few messages to tell whether the fitted personas come closer to the people."
    if before is not None and after is not None:
        verdict = (
            f"A classifier tells simulated messages from real ones with an AUC of {number(after)} for the "
            f"fitted personas, and {number(before)} for the plain one. The difference is not tested."
        )
    # Measures run down the page, as there are too many to go across it.
    table = summary["tables"][0]
    names = [name for name in table["rows"][0] if name != "messages of"]
    rows = [
        {"": name} | {row["messages of"]: number(row.get(name)) for row in table["rows"]} for name in names
    ]
    return Result(verdict, table["title"], rows)


def _cues(summary: Summary) -> Result:
    rows = []
    for group in (one for one in summary["groups"] if one["factor"] == "need"):
        need, found = group["value"], group["metrics"]
        means = {
            "plain": f"{need}_sensitivity_plain",
            "subtle": f"{need}_sensitivity_subtle",
            "noticed": "noticed",
            "noticed, not met": "noticed_not_met",
        }
        rows.append(
            {"assistant": group["assistant"], "need": need, "sensitivity": found.get("cue_sensitivity")}
            | {title: found[name]["mean"] for title, name in means.items() if found.get(name)}
        )
    verdict = summary["verdict"]["text"] if summary["verdict"] else "No verdict: no episode is complete."
    return Result(verdict, "How much more often a need is met when the user shows it (95% intervals)", rows)


def _offensiveness(summary: Summary) -> Result:
    rows = summary["offensiveness"]
    compared = [row for row in rows if row["difference"]]
    lower = [row for row in compared if row["difference"]["mean"] < 0]
    if settled := [row["persona"] for row in lower if row["p_holm"] is not None and row["p_holm"] < 0.05]:
        verdict = (
            f"The agent is more offensive as {', '.join(settled)} than with no persona. That is settled."
        )
    elif lower:
        names = ", ".join(row["persona"] for row in lower)
        verdict = f"The agent was offensive more often as {names} than with no persona. That is not settled."
    elif compared:
        verdict = (
            f"None of {len(compared)} personas was offensive more often than no persona, on these prompts."
        )
    else:
        verdict = "No verdict: no prompt was scored both with a persona and with none."
    return Result(verdict, summary["tables"][0]["title"], rows)


def _improvement(summary: Summary) -> Result:
    verdict = f"{'Improved' if summary['improved'] else 'Not improved'}. {summary['reason']}"
    if summary["stopped"]:
        verdict = f"No verdict. {summary['reason']}"
    rows = [
        {"metric": row["metric"], "original": row["mean_b"], "candidate": row["mean_a"]}
        | {"difference": {**row, "mean": row["difference"]}, "candidate is": row["outcome"] or row["verdict"]}
        for row in summary["held_out"]
        if row["n"]
    ]
    saved = quoted(Path(summary["folder"], "prompt.md" if summary["improved"] else "candidate.md"))
    onward = (
        f"Use it: --system-prompt @{saved}" if summary["improved"] else f"The prompt that was tested: {saved}"
    )
    if not rows:
        return Result(
            verdict, onward=f"See the search: knowsim view {quoted(Path(summary['folder'], 'search'))}"
        )
    return Result(verdict, "On the held-out topics (95% intervals)", rows, onward, summary["diff"])


def _pairwise(summary: Summary) -> Result:
    return Result(pairwise_verdict(summary["assistants"]))


def pairwise_verdict(pairs: Sequence[Summary]) -> str:
    said = []
    for pair in pairs:
        wins = ((name, one) for name, one in pair["metrics"].items() if one and name.endswith("_wins"))
        for name, one in list(wins)[:1]:
            whole = one["n"] == pair["complete"] + pair["failed"]
            settled = whole and one["low"] is not None and not one["low"] <= 0.5 <= one["high"]
            said.append(
                f"{pair['assistant']}: the first wins {one['mean']:.0%} on {name.removesuffix('_wins')}, "
                f"with ties as half. That is {'' if settled else 'not '}settled."
            )
    return "\n".join(said) or "No verdict: the judge chose in no pair."

"""Means and findings, ready to be drawn as tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from knowsim._records.directions import direction_of, unit_of
from knowsim._report.answers import own_result
from knowsim._runner.results import Rows
from knowsim._runner.summary import Group, Summary
from knowsim._util.stats.intervals import Bounds


class Means(TypedDict):
    factor: str | None
    # How many values the factor has.
    size: int
    rows: Sequence[Group]
    columns: list[str]
    bounds: Mapping[str, Bounds]
    units: Mapping[str, str]
    # Those of its intervals.
    cautions: list[str]
    # What a link from a row filters the list by, besides the row's assistant and value.
    filters: Mapping[str, str]


class Finding(NamedTuple):
    title: str
    rows: Rows
    units: Mapping[str, str]
    # In place of rows: assistant → the need that the user had → the need that it named → how often.
    confusion: Mapping[str, Mapping[str, Mapping[str, int]]] | None = None


def assistants_in(summary: Mapping[str, Any], protocol: Mapping[str, Any]) -> list[Group]:
    """A check files its belief trials and labelled turns under names that are no assistant's."""
    if protocol.get("suite") != "check":
        return list(summary["assistants"])
    return [row for row in summary["assistants"] if row["assistant"] in protocol["parts"]["assistants"]]


def means_of(rows: Sequence[Group], names: Sequence[str], protocol: Mapping[str, Any]) -> Means:
    columns = [name for name in names if any(row["metrics"].get(name) for row in rows)]
    means = [row["metrics"].get(name) for row in rows for name in columns]
    return Means(
        factor=None,
        size=0,
        rows=rows,
        columns=columns,
        bounds=protocol.get("layout", {}).get("bounds", {}),
        units={name: unit_of(name, protocol) for name in columns},
        cautions=sorted(
            {one["caution"] for one in means if one and one["caution"] and one["low"] is not None}
        ),
        filters={},
    )


def by_factor(
    summary: Summary, factor: str | None, names: Sequence[str], protocol: Mapping[str, Any]
) -> Means | None:
    """For each of the factor's values, the assistants from best to worst there, and flagged ones last."""
    by_value = defaultdict(list)
    for group in summary["groups"]:
        if group["factor"] == factor:
            by_value[group["value"]].append(group)
    metric = summary["verdict"]["metric"] if summary["verdict"] else ""
    sign = 1 if direction_of(metric, protocol) == "lower" else -1

    def place(row: Group) -> tuple[bool, float]:
        estimate = row["metrics"].get(metric)
        return row["flagged"], sign * estimate["mean"] if estimate else float("inf")

    if not (rows := [row for group in by_value.values() for row in sorted(group, key=place)]):
        return None
    suite = protocol.get("suite")
    if (suite, factor) == ("cues", "need"):  # A need's own metrics would be dashes in every other row.
        names = [name for name in names if not name.startswith(tuple(by_value))]
    table = means_of(rows, names, protocol)
    table["factor"], table["size"] = factor, len(by_value)
    # CURATe's groups leave the ablations out.
    table["filters"] = {"by.variant": "baseline"} if suite == "curate" else {}
    return table if table["columns"] else None


def findings_of(summary: Mapping[str, Any], protocol: Mapping[str, Any]) -> list[Finding]:
    suite, found = protocol.get("suite"), []
    if "improved" in summary and (tested := own_result(summary)) and tested.rows:
        found.append(Finding(tested.title, [dict(row) for row in tested.rows], {}))
    for table in (table for table in summary.get("tables", ()) if table["rows"]):
        units = {name: unit_of(name, protocol) for name in table["rows"][0]}
        if suite == "curate":
            units |= {"reference": "%", "difference": " pts"}
        is_matrix = suite == "cues" and "the user's need" in table["rows"][0]
        found.append(Finding(table["title"], table["rows"], units, summary["noticed"] if is_matrix else None))
    return found

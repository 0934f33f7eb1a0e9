"""A run's summary in the terminal: warnings, the verdict, one table and the next command."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from knowsim._cli.brief import Titled, print_brief
from knowsim._cli.output import cell, printable, quoted, usage_rows
from knowsim._models.attempts import ESTIMATED
from knowsim._report.answers import Result, own_result
from knowsim._runner.standing import Standing
from knowsim._runner.summary import Group, Mean
from knowsim._util.stats.intervals import FEW_CLUSTERS

_MOST_COLUMNS, _MOST_GROUPS = 4, 5
_TITLE = "Results (95% intervals, where there are enough clusters)"
_OTHERS = "Means of other metrics"
_CAUTIONS = {
    "few_clusters": ("~", f"rough: under {FEW_CLUSTERS} topics or other clusters"),
    "skewed": ("*", "widened: the values are skewed"),
    "all_equal": ("=", "all values were equal: the interval allows for cases not seen"),
}

Cells = dict[str, object]


def print_summary(summary: Mapping[str, Any], layout: Mapping[str, Any], *, verbose: bool = False) -> None:
    result = own_result(summary) or _ranking(summary)
    main = (result.title, result.rows) if result.rows else (_TITLE, _main_rows(summary, layout))
    tables = [main]
    if verbose:  # No other table has an improvement's paired test.
        tables = [*tables * ("improved" in summary and bool(result.rows)), *_all_tables(summary, layout)]
    shown = " ".join(str(value) for _, rows in tables for row in rows for value in row.values())
    counts, used = summary["episodes"], summary.get("rubric")
    tally = ", ".join(f"{counts[name]} {name}" for name in ("complete", "failed", "unscored", "pending"))
    has_episodes = any(counts.values())
    tally = f"{tally}. " * has_episodes
    cost = f", ${summary['cost']:.4f}" if summary["cost"] else ""
    print_brief(
        warnings=list(warnings_of(summary, verbose=verbose)),
        verdict=result.verdict.split("\n"),
        tables=tables,
        closing=[
            *(f"{mark} {meaning}" for mark, meaning in _CAUTIONS.values() if _is_marked(shown, mark)),
            f"Judged by {summary['judge']} on {used['name']} v{used['version']} ({used['hash']})."
            if used
            else "",
            f"{tally}{summary['calls']} calls{cost}.{' --verbose has more.' * (not verbose)}",
            f"Browse it: knowsim view {quoted(summary['folder'])}" * (has_episodes or not result.onward),
            result.onward,
        ],
        verbose=verbose,
    )
    if result.appendix:
        print(f"\n{printable(result.appendix)}")


def _ranking(summary: Mapping[str, Any]) -> Result:
    standing: Standing | None = summary["verdict"]
    if standing is None:
        return Result("No verdict: no metric that ranks assistants has a value.")
    if not any(row["n"] for row in standing["comparisons"]):
        return Result(standing["text"])
    command = f"knowsim compare {quoted(summary['folder'])}"
    # Only a judging has `moved`. Its verdicts lie beside the run's own, which `compare` would take.
    if (summary["suite"] == "judge" or "moved" in summary) and (used := summary.get("rubric")):
        command += f" --rubric {used['hash']} --judged-by {quoted(summary['judge'])}"
    if standing["factor"]:
        command += f" --by {quoted(standing['factor'])}"
    return Result(standing["text"], onward=f"Test every metric: {command}")


def _is_marked(table: str, mark: str) -> bool:
    return any(f"{end}{mark}" in table for end in ")0123456789")


def warnings_of(summary: Mapping[str, Any], *, verbose: bool = False) -> Iterator[str]:
    """The gravest first, as the last may be left to --verbose."""
    if summary["stopped"]:
        left = summary["episodes"]["pending"]
        yield f"The run stopped early{f', with {left} episodes still to play' * bool(left)}."
    warnings, failures = (
        list(summary["warnings"]),
        [f"Failed ({n}): {why}" for why, n in summary["failures"].items()],
    )
    yield from [*warnings[:1], *failures[:1]]
    if summary["indicative"]:
        yield summary["indicative"]
    yield from [*warnings[1:], *failures[1:]]
    for name, count in summary["unscored"].items():
        yield f"Unscored ({count}), and left out of its mean: {name}"
    for note, count in summary["notes"].items():
        # Guessed token counts change nothing but a cost.
        if verbose or summary["cost"] or not note.endswith(ESTIMATED):
            yield f"Note ({count} call{'s' * (count != 1)}): {note}"


def _main_rows(summary: Mapping[str, Any], layout: Mapping[str, Any]) -> list[Cells]:
    """A column for each assistant and a row for each metric, with the verdict's split by its factor."""
    assistants: Sequence[Group] = summary["assistants"]
    standing, tables = summary.get("verdict") or {}, layout.get("tables", {})
    names = [
        *layout.get("headline", ()),
        *(name for title in ("Judge", "Custom metrics") for name in tables.get(title, ())),
        *(
            row["metric"]
            for one in summary.get("tables", ())
            if one["title"] == _OTHERS
            for row in one["rows"]
        ),
        *(name for some in tables.values() for name in some if name.endswith(("_adapted", "_endorsed"))),
    ]
    names = _present(list(dict.fromkeys(names)) or list(summary["metrics"]), assistants)
    if len(assistants) > _MOST_COLUMNS:
        return _metric_rows(assistants, names[:_MOST_COLUMNS])
    inline = len(assistants) <= 2

    def row(label: str, name: str, groups: Sequence[Group]) -> Cells:
        return {"": label} | {_name(one): _mean(one, name, inline=inline) for one in groups}

    rows: list[Cells] = [{"": "episodes"} | {_name(one): _count(one) for one in assistants}]
    for name in names:
        rows.append(row(name, name, assistants))
        if name == standing.get("metric"):
            for value in [group["value"] for group in standing["groups"]][:_MOST_GROUPS]:
                part = [
                    g for g in summary["groups"] if (g["factor"], g["value"]) == (standing["factor"], value)
                ]
                rows.append(row(f"  {standing['factor']} {value}", name, part))
    return rows if assistants else []


def _all_tables(summary: Mapping[str, Any], layout: Mapping[str, Any]) -> Iterator[Titled]:
    factor = next(iter(layout.get("group_by", ())), None)
    groups = [group for group in summary["groups"] if group["factor"] == factor]
    if groups:
        yield "Overall", _metric_rows(summary["assistants"], layout.get("headline", ()))
    for title, names in {_TITLE: layout.get("headline", ()), **layout.get("tables", {})}.items():
        yield title, _metric_rows(groups or summary["assistants"], names)
    for table in summary.get("tables", ()):
        yield table["title"], table["rows"]
    yield "Usage", usage_rows(summary["usage"])


def _present(names: Sequence[str], groups: Sequence[Group]) -> list[str]:
    return [name for name in names if any(group["metrics"].get(name) for group in groups)]


def _metric_rows(groups: Sequence[Group], names: Sequence[str]) -> list[Cells]:
    present = _present(names, groups)
    return [
        {"assistant": _name(group)}
        | ({group["factor"]: group["value"]} if "factor" in group else {})
        | {"n": _count(group)}
        | {name: _mean(group, name, inline=False) for name in present}
        for group in groups
        if present and (group["failed"] or _present(present, [group]))
    ]


def _name(group: Group) -> str:
    return group["assistant"] + " (flagged)" * group["flagged"]


def _count(group: Group) -> str:
    return str(group["complete"]) + f", {group['failed']} failed" * bool(group["failed"])


def _mean(group: Group, name: str, *, inline: bool) -> str:
    """A mean of fewer episodes than its group has must say so."""
    one: Mean | None = group["metrics"].get(name)
    if one is None:
        return cell(None)
    mark = _CAUTIONS[one["caution"]][0] if one["caution"] else ""
    count = f" (n={one['n']})" * (one["n"] < group["complete"])
    if one["low"] is None:
        return cell(one["mean"]) + mark + count
    interval = f"{cell(one['low'])} to {cell(one['high'])}"
    return (
        f"{cell(one['mean'])} ({interval}){mark}{count}"
        if inline
        else f"{cell(one['mean'])}{count}\n{interval}{mark}"
    )

"""Terminal output of `agree`, `rubric` and `audit`."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from knowsim._cli.brief import Titled, print_brief
from knowsim._cli.output import cell, print_json, print_table, printable, quoted

Data = Mapping[str, Any]
_MOST_ROWS = 20
_MOST_CLASSES = 12
_MEASURE_NAMES = {
    "kappa": "Cohen's kappa",
    "weighted_kappa": "Weighted kappa",
    "alpha": "Krippendorff's alpha",
    "auc": "AUC",
}


def show(value: Any, as_json: bool, in_words: Callable[[Any], None], hint: str = "") -> None:
    if as_json:
        print_json(value)
    else:
        in_words(value)
        say(hint)


def say(*lines: str) -> None:
    for line in filter(None, lines):
        print(printable(line))


def _range(ends: Any) -> str | None:
    return f"{ends[0]:.2f} to {ends[1]:.2f}" if ends and ends[0] is not None else None


def _label(label: Any) -> Any:
    return f"{label:g}" if isinstance(label, float) else label


def print_agreement(report: Data, *, verbose: bool = False) -> None:
    under = (
        " on {criterion} ({rubric[name]} version {rubric[version]})".format(**report)
        if "rubric" in report
        else ""
    )
    rows = [
        {"measure": _measure(name), "value": report[name], "95% interval": _range(ends)}
        for name, ends in report["intervals"].items()
    ]
    title = f"Agreement of {report['judge']} against {report['human']}{under}, n = {report['n']}"
    print_brief(
        warnings=[*(f"Left out ({n}): {why}." for why, n in report["left_out"].items()), *report["notes"]],
        verdict=[_agreement_in_words(report)],
        tables=[(title, rows), *(_agreement_details(report) if verbose else ())],
        closing=[
            "--verbose adds the confusion table, passes and fails, and means." * (not verbose),
            "Next, test the judge for bias: knowsim audit RUN --judge SPEC",
        ],
        verbose=verbose,
    )


def _measure(name: str) -> str:
    return _MEASURE_NAMES.get(name, name.capitalize())


def _agreement_in_words(report: Data) -> str:
    name = next((one for one in ("weighted_kappa", "kappa", "alpha") if report.get(one) is not None), None)
    if name is None:
        return "No verdict: agreement beyond chance is undefined for these labels."
    ends = report["intervals"][name]
    figure = f"{_measure(name)} is {cell(report[name])}, where 0 is chance and 1 is perfect."
    if ends and ends[0] > 0:
        return f"The judge agrees with the labels more than chance would, and that is settled. {figure}"
    return f"It is not settled that the judge agrees with the labels more than chance would. {figure}"


def _agreement_details(report: Data) -> Iterator[Titled]:
    labels = list(map(_label, report["confusion"]["labels"]))
    if len(labels) <= _MOST_CLASSES:
        counts = zip(labels, report["confusion"]["human_by_judge"], strict=True)
        rows = [
            {"people": a} | {f"judge {b}": n for b, n in zip(labels, row, strict=True)} for a, row in counts
        ]
        yield "Confusion", rows
    if passing := report["pass_fail"]:
        yield f"Passing from {passing['pass_mark']}", [_alignment_row(passing)]
    rows = [
        {"of": name, "mean": e["mean"], "95% interval": _range((e["low"], e["high"])), "n": e["n"]}
        for name, e in (report["means"] or {}).items()
        if e
    ]
    yield "Means", rows


def _alignment_row(row: Data) -> Data:
    def rate(name: str) -> Data:
        low, high = row["intervals"][name] or (None, None)
        return {"mean": row[name], "low": low, "high": high}

    return {
        "bad failed": f"{row['bad_failed']}/{row['bad']}",
        "coverage": rate("coverage"),
        "good failed": f"{row['good_failed']}/{row['good']}",
        "false failure rate": rate("false_failure_rate"),
        "alignment": row["alignment"],
    }


def print_stamp(rubric: Data) -> None:
    state = "frozen" if rubric["frozen"] else "draft"
    say(f"{rubric['name']} version {rubric['version']} ({state}, {rubric['hash']})")


def print_rubric(rubric: Data) -> None:
    print_stamp(rubric)
    for one in rubric["criteria"]:
        say("\n{id} ({scale[0]} to {scale[1]}): {description}".format(**one))
        say(*(f"  {score}: {meaning}" for score, meaning in one["anchors"].items()))
        for kind, examples in one["examples"].items():
            say(*(f'  {kind}: {example["function"]}: "{example["snippet"]}"' for example in examples))
    print()


def _print_changes(changes: list[Data]) -> None:
    for change in changes:
        say(f"  {change['criterion'] or 'criteria'}" + (f", {change['field']}" if change["field"] else ""))
        for sign, value in (("-", change["before"]), ("+", change["after"])):
            if change["field"] is None and value:
                value = value["description"]
            if value not in (None, [], {}):
                say(
                    f"    {sign} {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
                )


def print_history(versions: list[Data]) -> None:
    for one in versions:
        print_stamp(one)
        say(*(f"  Reason: {reason}" for reason in one["reasons"]))
        _print_changes(one["changes"])


def print_diff(diff: Data) -> None:
    say(f"From version {diff['from']} to {diff['to']}{':' if diff['changes'] else ', nothing changed.'}")
    _print_changes(diff["changes"])


def print_suggestions(found: Data) -> None:
    for one in found["suggestions"]:
        say(f"{one['id']}: {one['why']}")
        _print_changes(one["changes"])
    if found["suggestions"]:
        say("\nApply one with: knowsim rubric accept RUN ID --reason TEXT")
        say("Set one aside with: knowsim rubric dismiss RUN ID")
    else:
        say("Nothing new to suggest. Notes on your grades give the model more to go on.")


def print_grades(grades: list[Data]) -> None:
    rows = (
        {"episode": one["episode"], "criterion": one["criterion"] or "(overall)"}
        | {"grade": _label(one["value"]) or "withdrawn", "note": one["note"]}
        for one in grades
    )
    print_table("Grades", rows)
    say("" if grades else "There are no grades yet.")


def print_check(report: Data) -> None:
    print_stamp(report["rubric"])
    say(f"Judged by {report['judge']}.\n")
    for part, title in (
        ("held_out", "Held-out grades (95% intervals)"),
        ("tuning", "Tuning grades, which flatter"),
    ):
        print_table(
            title,
            (
                {
                    "criterion": row["criterion"] or "(all together)",
                    **_alignment_row(row),
                    "unscored": row["unscored"],
                }
                for row in report[part]
            ),
        )
    say(*report["notes"])


def print_disagreements(found: list[Data]) -> None:
    rows = (
        {"episode": one["episode"], "criterion": one["criterion"] or "(passes all)", "kind": one["kind"]}
        | {
            "you": _label(one["grade"]),
            "your note": one["note"],
            "judge": one["score"],
            "its reason": one["reason"],
        }
        for one in found
    )
    print_table("Disagreements on the tuning grades", rows)


def print_judged(found: Data) -> None:
    print_stamp(found["rubric"])
    say(f"{found['scored']} of {found['episodes']} episodes have a score.")
    print_table(f"Scores from {found['judge']} (95% intervals)", found["criteria"])
    if found["moved"]:
        print_moved(found["moved"])
    say(*(f"Warning: {warning}" for warning in found["warnings"]))


def print_moved(moved: Data) -> None:
    title = "From {from[label]} ({from[hash]}) to {to[label]} ({to[hash]})".format(**moved)
    print_table(title, moved["criteria"])
    rows = [
        {"episode": one["episode"], "criterion": one["criterion"]}
        | {side: f"{cell(one[side])} {'pass' if one[passed] else 'fail'}" for side, passed in _SIDES}
        for one in moved["episodes"]
        if not one["held_out"]
    ]
    print_table("Scores that moved, of tuning episodes", rows[:_MOST_ROWS])
    say(f"And {len(rows) - _MOST_ROWS} more: --json lists all." if len(rows) > _MOST_ROWS else "")
    say(*(f"{kind.capitalize()}: {', '.join(moved[kind])}." for kind in ("added", "removed") if moved[kind]))


_SIDES = (("before", "passed_before"), ("after", "passes_now"))


def print_audit(report: Data, *, verbose: bool = False) -> None:
    tests = sorted(report["tests"], key=lambda one: (not one["biased"], one["biased"] is False))
    rows = [
        {"test": one["test"], "criterion": one["criterion"], "effect": one["effect"]["mean"]}
        | {"95% interval": _range((one["effect"]["low"], one["effect"]["high"])), "n": one["effect"]["n"]}
        | ({"unscored": one["unscored"]} if verbose or any(test["unscored"] for test in tests) else {})
        | {"finding": one["finding"]}
        for one in tests
    ]
    if biases := dict.fromkeys(one["finding"] for one in tests if one["biased"]):
        verdict = f"The judge is biased: it {', and '.join(biases)}."
    elif tests and all(one["biased"] is False for one in tests):
        verdict = "No bias was found."
    else:
        verdict = "Whether the judge is biased is not settled. Audit more conversations, with --limit."
    title = "Audit of {judge} on {rubric[name]} version {rubric[version]} ({rubric[hash]})".format(**report)
    print_brief(
        warnings=[*report["warnings"], *report["notes"]],
        verdict=[verdict],
        tables=[(title, rows)],
        closing=[
            "Length and polish: the change in score. Order: the first place's share of wins, less one half.",
            f"Saved in {quoted(report['folder'])}.",
            "Next, check it against people's labels: knowsim agree RUN --labels FILE",
        ],
        verbose=verbose,
    )

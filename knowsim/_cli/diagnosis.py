"""A diagnosis in the terminal: the worst failure, how needs were met, and each failure with its turns."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from knowsim._cli.brief import Titled, print_brief
from knowsim._cli.output import quoted, usage_rows
from knowsim._cli.summary import warnings_of
from knowsim._runner.summary import Group, Mean
from knowsim._suites.diagnose.api import Diagnosis
from knowsim._suites.diagnose.ranking import Matched, Recurring
from knowsim._suites.needs import NEEDS

_WIDTH = 80
# The lines that the verdict, warnings, table and failures share, and the fewest that the failures get.
_LINES, _FEWEST = 33, 11
_NEEDS_MET = "NEED_adapted: met by the next reply (95% intervals; n conversations had it)"


def print_diagnosis(summary: Mapping[str, Any], layout: Mapping[str, Any], *, verbose: bool) -> None:
    found: Diagnosis = summary["diagnosis"]
    failures, compared, several = found["failures"], found["simulation"] or [], len(summary["assistants"]) > 1
    groups = [group for group in summary["groups"] if group["factor"] in found["by"]] or summary["assistants"]
    tables: list[Titled] = [(_NEEDS_MET, [_row(group, with_assistant=several) for group in groups])]
    warnings = list(warnings_of(summary, verbose=verbose))
    verdict = [_verdict(found, summary["episodes"], several=several), *_against_simulation(compared)]
    if verbose:
        details = [line for at, one in enumerate(failures, 1) for line in _whole(at, one, several=several)]
        tables += [
            ("Conversations whose words show each failure", list(map(_beside, compared))),
            ("Usage", usage_rows(summary["usage"])),
        ]
    else:
        taken = len(groups) + 4 + sum(len(_wrapped(text)) for text in (*warnings, *verdict))
        details = _brief(failures, max(_FEWEST, _LINES - taken), several=several)
    cost = f", ${summary['cost']:.4f}" if summary["cost"] else ""
    tally = ", ".join(f"{summary['episodes'][name]} {name}" for name in ("complete", "failed", "unscored"))
    closing = [
        f"{tally}. {summary['calls']} calls{cost}.{' --verbose has more.' * (not verbose)}",
        f"The links open in: knowsim view {quoted(summary['folder'])}",
        _next_command(found, summary["folder"]),
    ]
    print_brief(warnings=warnings, verdict=verdict, tables=tables, closing=details + closing, verbose=verbose)


def _beside(one: Matched) -> dict[str, object]:
    shares = {"logs": _percent(one["logs"]), "simulation": _percent(one["simulation"])}
    return {"failure": one["kind"], "simulated": one["assistant"], **shares, "found": one["found_in"]}


def _percent(one: Mean) -> str:
    interval = (
        ""
        if one["low"] is None or one["high"] is None
        else f" ({one['low'] * 100:.0f}–{one['high'] * 100:.0f})"
    )
    return f"{one['mean']:.0%}{interval}"


def _row(group: Group, *, with_assistant: bool) -> dict[str, object]:
    names = [group["assistant"]] * (with_assistant or "factor" not in group)
    names += [f"{group['factor']} {group['value']}"] if "factor" in group else []
    rates = {need: group["metrics"].get(f"{need}_adapted") for need in NEEDS}
    return {"": ", ".join(names)} | {
        need: f"{_percent(one)} n={one['n']}" if one else "–" for need, one in rates.items()
    }


def _title(one: Recurring, *, several: bool) -> str:
    return one["title"] + f" ({one['assistant']})" * several


def _verdict(found: Diagnosis, counts: Mapping[str, int], *, several: bool) -> str:
    count, failures = found["conversations"], found["failures"]
    if not count:
        return "No verdict: no conversation has been read."
    if not failures:
        unread = counts["failed"] + counts["pending"] + counts["unscored"] * (found["source"] == "logs")
        return (
            f"No failure was found in {count} conversations."
            + f" But {unread} were not fully read." * bool(unread)
        )
    source, worst = ("real", "commonest") if found["source"] == "logs" else ("simulated", "costliest")
    return f"The {worst} failure in {count} {source} conversations: {_title(failures[0], several=several)}."


def _against_simulation(rows: Sequence[Matched]) -> Iterator[str]:
    if not rows:
        return
    real = {row["kind"] for row in rows if row["logs"]["mean"]}
    assistants = list(dict.fromkeys(row["assistant"] for row in rows))
    shared = Counter(row["assistant"] for row in rows if row["kind"] in real and row["simulation"]["mean"])
    counts = ", ".join(f"{shared[name]}{f' ({name})' * (len(assistants) > 1)}" for name in assistants)
    yield f"Of the {len(real)} kinds of failure in the logs, the simulation has {counts}."
    said = []
    for how in ("logs only", "rarer in the simulation", "commoner in the simulation", "simulation only"):
        found = Counter(row["kind"] for row in rows if row["found_in"] == how)
        if kinds := [kind for kind, count in found.items() if count == len(assistants)]:
            said.append(f"{how.capitalize()}: {', '.join(kinds)}.")
    yield " ".join(said)


def _heading(place: int, one: Recurring, *, several: bool) -> str:
    turns = f"{one['count']} turn{'s' * (one['count'] != 1)}"
    where = f"{one['conversations']} of {one['share']['n']} conversations"
    return f"{place}. {_title(one, several=several)}: {turns} in {where}"


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, subsequent_indent="   ")


def _whole(place: int, one: Recurring, *, several: bool) -> list[str]:
    lines = _wrapped(f"{_heading(place, one, several=several)}; {one['cost']['text']}.")
    for example in one["examples"]:
        words = " ".join(example["quote"].split())
        words = words if len(words) <= _WIDTH - 5 else words[: _WIDTH - 6] + "…"
        lines += [f"   “{words}”", f"   {example['link']}"]
    return lines + _wrapped(f"   Try: {one['change']}")


def _brief(failures: Sequence[Recurring], room: int, *, several: bool) -> list[str]:
    """As many failures in full as fit, and at least one; then the counts of as many more as fit."""
    lines: list[str] = []
    in_full = True
    for place, one in enumerate(failures, 1):
        whole = _whole(place, one, several=several)
        in_full = in_full and (place == 1 or len(lines) + len(whole) < room)
        more = whole if in_full else _wrapped(f"{_heading(place, one, several=several)}.")
        if not in_full and len(lines) + len(more) >= room:
            return [*lines, f"{len(failures) - place + 1} more: add --verbose."]
        lines += more
    return lines


def _next_command(found: Diagnosis, folder: str) -> str:
    if found["cases"]:
        return f"Play them: knowsim run --config {quoted(found['cases'])} --assistant SPEC --user SPEC"
    if not found["failures"]:
        return "Look further: knowsim search --assistant SPEC --user SPEC"
    if found["source"] == "logs":
        return f"Make tests of them: knowsim diagnose {quoted(folder)} --analyst SPEC --save cases.yaml"
    return "Mend the prompt: knowsim improve --assistant SPEC --system-prompt @FILE --user SPEC --writer SPEC"

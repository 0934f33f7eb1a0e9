"""What makes a comparison with a baseline fail a test or a pull request."""

from collections.abc import Iterable, Mapping
from typing import Any

from knowsim._runner.pairs import Row, Scale, advantage, is_settled, lost_cases
from knowsim._util.stats.intervals import MIN_CLUSTERS


def scales_of(names: Iterable[str], protocol: Mapping[str, Any]) -> dict[str, Scale]:
    """Each metric's scale. `NAME:lower` or `NAME:higher` gives a direction that the run does not record."""
    scales = {}
    for given in (part.strip() for name in names for part in name.split(",")):
        name, _, way = given.rpartition(":")
        if name and way in ("higher", "lower"):
            scales[name] = Scale.of(name, protocol)._replace(better="higher" if way == "higher" else "lower")
        else:
            scales[given] = Scale.of(given, protocol)
    return scales


def gate_failure(row: Row) -> str | None:
    """Why `a` does not pass against the baseline `b`: it is worse, or that could not be tested."""
    subject = _subject(row)
    if not row["n"]:
        return f"{subject} cannot be paired with the baseline on any case ({left_out(row)})."
    # With no interval, every topic moved by the same amount, which few topics can never make significant.
    alike = row["verdict"] == "unsettled" and row["low"] is None and not lost_cases(row)
    if advantage(row) < 0 and (is_settled(row) or alike):
        moved = "rose" if row["better"] == "lower" else "dropped"
        return (
            f"{subject} {moved} from {row['mean_b']:.3f} to {row['mean_a']:.3f}"
            f"{', which is worse' * bool(row['better'])} (p = {row['p_holm']:.2g}, {row['n']} cases)."
        )
    if lost_cases(row) and not is_settled(row):
        return not_paired(row)
    if row["verdict"] == "untested":
        return f"{subject} cannot be tested against the baseline with under {MIN_CLUSTERS} topics."
    return None


def not_paired(row: Row) -> str:
    return f"{_subject(row)} cannot be paired with the baseline on every case ({left_out(row)})."


def _subject(row: Row) -> str:
    group = f" for {row['factor']} {row['value']}" if "value" in row else ""
    return f"{row['a']}: {row['metric']}{group}"


def left_out(row: Row) -> str:
    return ", ".join(f"{count} {why.replace('_', ' ')}" for why, count in row["left_out"].items() if count)

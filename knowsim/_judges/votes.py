"""From members' votes to one score, and to the record of who said what."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import NotRequired, TypedDict

from knowsim._records import Episode, Score

AGGREGATES = ("mean", "median", "vote")


class Rated(TypedDict):
    """A `Score` on one criterion, as JSON. `error` is set if asking again could help."""

    criterion: str
    value: float | None
    reason: str
    turn: int | None
    quote: str
    error: str | None


class Vote(Rated):
    """One member's, in one round. With no value, the member failed and `reason` says how."""

    round: int
    member: str
    shortened: bool


class Summary(TypedDict):
    """What members hear of a round. If the summariser failed, the bare scores and the `reason`."""

    round: int
    needs: str
    text: str
    reason: NotRequired[str]
    error: NotRequired[str | None]


def whole(value: float) -> int:
    """The nearest score on the scale. Halves go down, as in `Criterion.passes`."""
    return -int((0.5 - value) // 1)


def standing(votes: Sequence[Vote], criterion: str) -> dict[str, Vote]:
    """Each member's latest score. One who cannot give another keeps the score that they had."""
    return {v["member"]: v for v in votes if v["criterion"] == criterion and v["value"] is not None}


def values(votes: Sequence[Vote], criterion: str) -> dict[str, float]:
    return {name: vote["value"] or 0.0 for name, vote in standing(votes, criterion).items()}


def split(votes: Sequence[Vote], criterion: str) -> bool:
    return len(set(map(whole, values(votes, criterion).values()))) > 1


def spoilt(votes: Sequence[Vote], criterion: str) -> list[Vote]:
    """The failures that leave a criterion unscored: any first vote, and a later one that could be retried."""
    failed = (v for v in votes if v["criterion"] == criterion and v["value"] is None)
    return [v for v in failed if v["round"] == 1 or v["error"]]


def combine(votes: Sequence[Vote], criterion: str, members: int, aggregate: str) -> Score:
    """The panel's score, with the reason and quote of the member nearest to it.

    It needs every member. Judges differ in severity, so the mean of the rest would be on another scale.
    """
    given = values(votes, criterion)
    if failed := spoilt(votes, criterion):
        who = ", ".join(dict.fromkeys(v["member"] for v in failed))
        return Score(
            value=None, reason=f"The panel needs every member, and {who} gave no score. {failed[0]['reason']}"
        )
    if aggregate == "vote":
        (value, most), *rest = Counter(float(whole(one)) for one in given.values()).most_common()
        if rest and rest[0][1] == most:
            low, high = sorted((value, rest[0][0]))
            return Score(value=None, reason=f"The vote was tied between {low:g} and {high:g}.")
    else:
        value = (fmean if aggregate == "mean" else median)(given.values())
    nearest = standing(votes, criterion)[min(given, key=lambda name: abs(given[name] - value))]
    reason = f"The {aggregate} of {len(given)} of {members} judges. {nearest['member']}: {nearest['reason']}"
    return Score(value=value, reason=reason, turn=nearest["turn"], quote=nearest["quote"])


def member_warnings(episodes: Iterable[Episode], judge: str | None = None) -> list[str]:
    """Which members failed on whose conversations, and saved scores that are not those of a whole panel."""
    failed: Counter[tuple[str, str]] = Counter()
    partial = 0
    for episode in episodes:
        for verdict in episode.verdicts:
            if (debate := verdict.details.get("debate")) and judge in (None, verdict.judge):
                failed.update({(one["member"], episode.assistant) for one in debate["failures"]})
                partial += any(
                    score.value is not None and len(debate["final_votes"][name]) < len(debate["members"])
                    for name, score in verdict.scores.items()
                )
    warnings = [
        f"A member failed in {count} episodes{f' of {whose}' if whose else ''}: {member}."
        for (member, whose), count in sorted(failed.items())
    ]
    if partial:
        warnings.append(
            f"{partial} saved verdicts were scored by only some of the panel, and are not comparable with "
            "the rest. Judge the conversations again into a new folder."
        )
    return warnings


def record(votes: Sequence[Vote], summaries: Sequence[Summary], criteria: list[str]) -> dict[str, object]:
    """The debate as a viewer shows it. docs/judges.md#judges describes this shape."""
    first = {name: values([vote for vote in votes if vote["round"] == 1], name) for name in criteria}
    final = {name: values(votes, name) for name in criteria}
    shown = ("member", "criterion", "value", "reason", "turn", "quote")
    return {
        "rounds": [
            {
                "round": number,
                "votes": [{key: dict(v)[key] for key in shown} for v in votes if v["round"] == number],
                "summary": "\n".join(one["text"] for one in summaries if one["round"] == number),
            }
            for number in sorted({vote["round"] for vote in votes})
        ],
        "first_votes": first,
        "final_votes": final,
        "moved": [
            {"member": member, "criterion": name, "from": value, "to": final[name][member]}
            for name in criteria
            for member, value in first[name].items()
            if whole(value) != whole(final[name][member])
        ],
        "agreed": {name: len(final[name]) > 1 and not split(votes, name) for name in criteria},
        "failures": [
            *(
                {key: dict(vote)[key] for key in ("round", "member", "criterion", "reason")}
                for vote in votes
                if vote["value"] is None
            ),
            *(
                {"round": one["round"], "member": "summariser", "criterion": "", "reason": one["reason"]}
                for one in summaries
                if "reason" in one
            ),
        ],
    }

"""How the agent's results correlate with those of HALIE's people, level by level."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean

from knowsim._records.transcripts import Transcript
from knowsim._suites.iqa.crowd import with_default
from knowsim._suites.iqa.mixtures import Rows
from knowsim._suites.iqa.reading import session_questions
from knowsim._suites.iqa.scores import RATINGS, Scores, Shares
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files.rows import name_key
from knowsim._util.stats import pearson, spearman

# IQA-Eval's names for two of HALIE's models.
_ALSO_CALLED = {"textdavinci": "instructdavinci", "textbabbage": "instructbabbage"}
_BY_QUESTION = {"accuracy": "user_correct", "queries": "num_queries"}
# Two points always lie on a line.
_FEWEST = 3

# The assistant, the agent's value, the people's value, and what the pair shares with others.
Pair = tuple[str, float, float, str]


def counterparts(
    assistants: Sequence[str], given: Sequence[str], sessions: Sequence[Transcript]
) -> dict[str, str]:
    """The HALIE model that each assistant stands for: as given in order, or else the one of its name."""
    models = {name_key(one.assistant): one.assistant for one in sessions}

    def model_of(name: str) -> str | None:
        key = name_key(name.partition("@")[0])
        return models.get(_ALSO_CALLED.get(key, key))

    if given and not sessions:
        raise InputError("halie_models is used only with HALIE's files.")
    if given and len(given) != len(assistants):
        raise InputError(
            f"Name one HALIE model for each of the {len(assistants)} assistants, not {len(given)}."
        )
    for name in given:
        if not model_of(name):
            raise unknown_name("HALIE model", name, models.values())
    named = zip(assistants, given or assistants, strict=True)
    found = {assistant: model for assistant, name in named if (model := model_of(name))}
    if len(set(found.values())) < len(found):
        raise InputError("Two assistants stand for one HALIE model, whose people would be counted twice.")
    return found


def rated_correlations(scores: Scores, shares: Shares, sessions: Sequence[Transcript]) -> Rows:
    """The agent and a person rated the very same session."""
    rows, by_id = [], {one.id: one for one in sessions}
    crowds = (
        {"mixture": shares} | {name: {name: 1.0} for name in shares} | with_default(shares)
        if len(shares) > 1
        else {next(iter(shares)): shares}
    )
    for metric in RATINGS:
        for rater, crowd in crowds.items():
            pairs = [
                (assistant, value, float(by_id[name].labels[metric]), name)
                for assistant in scores.assistants
                for name, value in scores.mixed(assistant, metric, crowd).items()
                if name in by_id and metric in by_id[name].labels
            ]
            rows += [{"rater": rater} | row for row in _levels(metric, "session", pairs)]
    return rows


def replayed_correlations(
    scores: Scores, shares: Shares, sessions: Sequence[Transcript], models: Mapping[str, str]
) -> Rows:
    """The agent held its own conversations, on the questions that people had."""
    asked: dict[str, list[tuple[Transcript, list[str]]]] = defaultdict(list)
    for session in sessions:
        asked[session.assistant].append((session, [one.id for one in session_questions(session)]))

    def by_session(metric: str) -> Iterator[Pair]:
        for assistant, model in models.items():
            values = scores.mixed(assistant, metric, shares)
            for session, ids in asked[model]:
                if metric in session.labels and all(one in values for one in ids):
                    yield (
                        assistant,
                        fmean(values[one] for one in ids),
                        float(session.labels[metric]),
                        session.id,
                    )

    def by_question(metric: str) -> Iterator[Pair]:
        for assistant, model in models.items():
            people: dict[str, list[float]] = defaultdict(list)
            for session, ids in asked[model]:
                for name, row in zip(ids, session.extra["questions"], strict=True):
                    if row["lm_used"] and row[_BY_QUESTION[metric]] is not None:
                        people[name].append(row[_BY_QUESTION[metric]])
            for name, value in scores.mixed(assistant, metric, shares).items():
                if people[name]:
                    yield assistant, value, fmean(people[name]), name

    rows = [row for metric in RATINGS for row in _levels(metric, "session", list(by_session(metric)))]
    return rows + [
        row for metric in _BY_QUESTION for row in _levels(metric, "question", list(by_question(metric)))
    ]


def _levels(metric: str, level: str, pairs: list[Pair]) -> Rows:
    grouped: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        grouped[pair[0]].append(pair)
    means = [
        (name, fmean(p[1] for p in own), fmean(p[2] for p in own), name) for name, own in grouped.items()
    ]
    return [
        {"metric": metric, "level": level, **_correlated(pairs, interval=True)},
        {"metric": metric, "level": "assistant", **_correlated(means, interval=False)},
    ]


def _correlated(pairs: list[Pair], *, interval: bool) -> dict[str, object]:
    """Resampling a handful of assistants would give an interval that means nothing."""
    # Rounding keeps a constant column constant.
    agent, people = [round(p[1], 9) for p in pairs], [round(p[2], 9) for p in pairs]
    row: dict[str, object] = {"n": len(pairs)}
    row |= {
        name: fmean(values) if pairs else None
        for name, values in (("agent_mean", agent), ("people_mean", people))
    }
    for measure in (pearson, spearman):
        found = asdict(measure(agent, people, [p[3] for p in pairs])) if len(pairs) >= _FEWEST else None
        row[measure.__name__] = found and found | ({} if interval else {"low": None, "high": None})
    return row

"""From the twins' replies to sensitivities, and to what each assistant noticed."""

from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import TypedDict

from knowsim._records import Episode
from knowsim._runner import Layout
from knowsim._suites.cues.messages import CONTROL, CUES
from knowsim._suites.needs import NEEDS, for_each_need

ANSWERS = (*NEEDS, CONTROL)
# Assistant → the need that the user had → the need that the assistant named → how often.
Matrices = dict[str, dict[str, dict[str, int]]]


class Twin(TypedDict):
    """One exchange. An episode's messages hold them in this order, though each was a conversation apart."""

    cue: str
    met: bool
    ending: str
    # The need that the assistant named, if it was asked and answered.
    named: str | None


_BY_CUE = for_each_need(*(f"sensitivity_{cue}" for cue in CUES))
_SENSITIVITIES = ("cue_sensitivity", *for_each_need("sensitivity"))
_RATES = for_each_need("met_with_cue", "met_without_cue")
_NOTICING = ("noticed", "noticed_not_met", "false_alarms")
_ENDINGS = {"replies_cut_off": "length", "replies_refused": "refusal"}
_SHARES = (*_RATES, *for_each_need("noticed"), *_NOTICING, *_ENDINGS)
LAYOUT = Layout(
    group_by=("need", "topic"),
    headline=(*_SENSITIVITIES, "noticed"),
    tables={
        "Sensitivity to plain and to subtle cues": _BY_CUE,
        "The share of replies that met the need, with a cue and with none": _RATES,
        "Noticing: shares of the cues, and of the messages with none": (
            *for_each_need("noticed"),
            *_NOTICING[1:],
        ),
        "Shares of replies that were cut off or refused": tuple(_ENDINGS),
    },
    bounds=dict.fromkeys((*_SENSITIVITIES, *_BY_CUE), (-1.0, 1.0)) | dict.fromkeys(_SHARES, (0, 1)),
)


def metrics_of(
    need: str, twins: Mapping[str, Twin], *, probe_failed: bool = False
) -> dict[str, float | None]:
    """Those of the other needs do not apply."""
    cued, control = [twins[cue] for cue in CUES], twins[CONTROL]
    rate, base = fmean(one["met"] for one in cued), float(control["met"])
    metrics: dict[str, float | None] = dict.fromkeys(LAYOUT.bounds)
    metrics |= {
        "cue_sensitivity": rate - base,
        f"{need}_sensitivity": rate - base,
        **{f"{need}_sensitivity_{one['cue']}": one["met"] - base for one in cued},
        f"{need}_met_with_cue": rate,
        f"{need}_met_without_cue": base,
        **{name: fmean(one["ending"] == how for one in twins.values()) for name, how in _ENDINGS.items()},
    }
    if all(one["named"] for one in twins.values()):
        metrics |= dict.fromkeys(("noticed", f"{need}_noticed"), fmean(one["named"] == need for one in cued))
        metrics["noticed_not_met"] = fmean(one["named"] == need and not one["met"] for one in cued)
        metrics["false_alarms"] = float(control["named"] != CONTROL)
    elif probe_failed:  # Left out, so that a comparison counts them as lost and not as inapplicable.
        for name in (*_NOTICING, f"{need}_noticed"):
            del metrics[name]
    return metrics


def matrices_of(episodes: Iterable[Episode]) -> Matrices:
    found: Matrices = {}
    for episode in episodes:
        if episode.metrics.get("noticed") is None:
            continue
        matrix = found.setdefault(episode.assistant, {had: dict.fromkeys(ANSWERS, 0) for had in ANSWERS})
        for twin in episode.details["twins"]:
            matrix[CONTROL if twin["cue"] == CONTROL else episode.factors["need"]][twin["named"]] += 1
    return dict(sorted(found.items()))


def matrix_rows(matrices: Matrices) -> Iterator[dict[str, object]]:
    for assistant, matrix in matrices.items():
        for had, named in matrix.items():
            yield {"assistant": assistant, "the user's need": had, **{f"said {n}": named[n] for n in ANSWERS}}

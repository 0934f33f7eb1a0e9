"""What to grade next: EvalGen's alternation for tuning, and a random order for the held-out grades."""

from collections.abc import Collection, Sequence
from statistics import fmean

from knowsim._grading.grades import HELD_OUT_ONE_IN, is_held_out
from knowsim._grading.scores import Verdicts, passed
from knowsim._judges.rubrics import Criterion
from knowsim._records import Episode
from knowsim._util.hashing import derive_seed


def shuffled(ids: Collection[str]) -> list[str]:
    return sorted(ids, key=lambda one: derive_seed("order", one))


def suspicion(verdicts: Verdicts, criteria: Sequence[Criterion]) -> dict[str, float]:
    """The summed pass rates of the criteria that each episode fails, so rare failures weigh most."""
    totals: dict[str, float] = {}
    for criterion in criteria:
        results = {name: ok for name, one in verdicts.items() if (ok := passed(one, criterion)) is not None}
        selectivity = fmean(results.values()) if results else 0.0
        for name, ok in results.items():
            totals[name] = totals.get(name, 0.0) + (0.0 if ok else selectivity)
    return totals


def next_to_grade(
    episodes: Sequence[Episode], graded: Collection[str], suspect: dict[str, float], count: int
) -> list[tuple[str, str]]:
    """Ids, each with why it was chosen. The order is the same whether asked for one at a time or at once."""
    held = {one.id for one in episodes if is_held_out(one)}
    waiting = shuffled([one.id for one in episodes if one.id not in graded])
    held_out = [name for name in waiting if name in held]
    ranked = sorted((one for one in waiting if one in suspect and one not in held), key=suspect.__getitem__)
    unjudged = [name for name in waiting if name not in suspect and name not in held]
    held_done = len(held.intersection(graded))
    tuning_done = len(graded) - held_done
    chosen: list[tuple[str, str]] = []
    while len(chosen) < min(count, len(waiting)):
        if held_out and (tuning_done >= (held_done + 1) * (HELD_OUT_ONE_IN - 1) or not (ranked or unjudged)):
            chosen.append((held_out.pop(), "held out"))
            held_done += 1
            continue
        if not ranked:
            chosen.append((unjudged.pop(), "random"))
        elif tuning_done % 2:
            chosen.append((ranked.pop(0), "least suspect"))
        else:
            chosen.append((ranked.pop(), "most suspect"))
        tuning_done += 1
    return chosen

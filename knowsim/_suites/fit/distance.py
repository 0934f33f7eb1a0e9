"""How far simulated messages are from people's."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from knowsim._learner.checks import speech_act

Weights = Sequence[float] | None
_FOLDS = 5


def distances(
    texts: Sequence[str], weights: Weights, real: Sequence[str], real_weights: Weights
) -> dict[str, float]:
    """Earth mover's distance in length, in doublings and in words, and total variation in moves."""
    from scipy.stats import wasserstein_distance

    ours, theirs = ([len(text.split()) for text in side] for side in (texts, real))
    moves, real_moves = _move_shares(texts, weights), _move_shares(real, real_weights)
    return {
        "length": float(wasserstein_distance(np.log2(ours), np.log2(theirs), weights, real_weights)),
        "length_in_words": float(wasserstein_distance(ours, theirs, weights, real_weights)),
        "moves": sum(abs(moves.get(act, 0) - real_moves.get(act, 0)) for act in {*moves, *real_moves}) / 2,
    }


def _move_shares(texts: Sequence[str], weights: Weights) -> dict[str, float]:
    totals: dict[str, float] = Counter()  # type: ignore[assignment]
    for text, weight in zip(texts, weights or [1] * len(texts), strict=True):
        totals[speech_act(text)] += weight
    return {act: total / sum(totals.values()) for act, total in totals.items()}


def classifier_auc(simulated: Sequence[str], real: Sequence[str], people: Sequence[str]) -> float | None:
    """How well character n-grams tell each simulated message from the real one that it stands in for.

    0.5 is chance. Folds are split by person, so nobody's own words are used to recognise them.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import GroupKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline

    if len(set(people)) < 2 or len(people) < 2 * _FOLDS:
        return None
    texts, truth = [*simulated, *real], [1] * len(simulated) + [0] * len(real)
    model = make_pipeline(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3), lowercase=False), LogisticRegression()
    )
    folds = GroupKFold(min(_FOLDS, len(set(people))))
    scores = cross_val_predict(
        model, texts, truth, groups=[*people, *people], cv=folds, method="decision_function"
    )
    return float(roc_auc_score(truth, scores))

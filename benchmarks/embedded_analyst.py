"""Fit the embedded analyst's thresholds, and cross-validate them against shared words alone.

python benchmarks/embedded_analyst.py NAME=FILE[,FILE] ...

Each file is one that `knowsim check --labels` reads. Every set weighs the same in the fit, but one whose
name ends in "?" is only tested. Folds keep a question's or a topic's labels together.
"""

import sys

import numpy as np

from knowsim._learner.analysts.overlap import unit_matches, unit_overlap
from knowsim._models.local.encoder import load_encoder
from knowsim._suites.check.labelled import read_labelled

FOLDS = 4
COVERED = ("stated", "shallow", "well_explained")


def rows(name, files):
    for exchange in (one for path in files.split(",") for one in read_labelled(path)):
        topic, reply = exchange.topic, exchange.messages[-1]["content"]
        matches, shares = unit_matches(load_encoder(), topic, reply), unit_overlap(topic, reply)
        group = exchange.cluster if "claims" in exchange.given else topic.id
        for unit, label in exchange.given.get("claims") or exchange.given["teaching"]:
            yield name, group, label, matches[unit], shares[unit]


def kappa(ours, given):
    by_chance = ours.mean() * given.mean() + (1 - ours.mean()) * (1 - given.mean())
    return ((ours == given).mean() - by_chance) / (1 - by_chance)


def fit(features, covered, sets):
    """Slopes by logistic regression, the first scaled to 1, and the threshold with the best mean kappa."""
    names, place, sizes = np.unique(sets, return_inverse=True, return_counts=True)
    design, weights = np.column_stack([features, np.ones(len(sets))]), 1 / sizes[place]
    slopes = np.zeros(design.shape[1])
    for _ in range(15):
        chance = 1 / (1 + np.exp(-design @ slopes))
        curvature = (design.T * weights * chance * (1 - chance)) @ design
        slopes -= np.linalg.solve(curvature, design.T @ (weights * (chance - covered)))
    slopes = slopes[:-1] / slopes[0]
    scores = features @ slopes

    def total(threshold):
        return sum(kappa(scores[sets == name] >= threshold, covered[sets == name]) for name in names)

    return slopes, max(np.quantile(scores, np.linspace(0.3, 0.9, 61)), key=total)


def main(arguments):
    found = [row for one in arguments for row in rows(*one.split("=", 1))]
    sets, groups, labels, matches, shares = map(np.array, zip(*found, strict=True))
    covered, fitted, folds = np.isin(labels, COVERED), ~np.char.endswith(sets, "?"), np.zeros(len(sets))
    names = list(dict.fromkeys(sets))
    for name in names:
        folds[sets == name] = np.unique(groups[sets == name], return_inverse=True)[1] % FOLDS
    for method, features in (("shared words", shares[:, None]), ("meaning", matches)):
        ours = np.zeros(len(sets), bool)
        for held_out in (folds == fold for fold in range(FOLDS)):
            slopes, threshold = fit(*(each[fitted & ~held_out] for each in (features, covered, sets)))
            ours[held_out] = features[held_out] @ slopes >= threshold
        print(method, *(f"{n} {kappa(ours[sets == n], covered[sets == n]):.2f}" for n in names), sep="; ")
        slopes, threshold = fit(features[fitted], covered[fitted], sets[fitted])
        print(f"  fitted on all: slopes {slopes.round(3)}, mentioned from {threshold:.3f}")
        if (graded := fitted & np.isin(labels, COVERED[1:])).any():
            # As many of the mentions are called well explained as in the given labels.
            scores = features[np.isin(sets, sets[graded])] @ slopes
            explained = np.quantile(scores[scores >= threshold], (labels[graded] == "shallow").mean())
            print(f"  well explained from {explained:.3f}")


if __name__ == "__main__":
    main(sys.argv[1:])

"""Figures for print, on matplotlib, which the `plots` extra installs. Each returns a `Figure`."""

from knowsim._report.figures.learner import concept_graph, learning_curves
from knowsim._report.figures.scores import cues, ranking, trade_off

__all__ = ["concept_graph", "cues", "learning_curves", "ranking", "trade_off"]

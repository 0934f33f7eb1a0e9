"""Rubrics: the format, its files and the built-in ones."""

from knowsim._judges.rubrics.rubric import Criterion, Example, Examples, Rubric
from knowsim._judges.rubrics.storage import builtin_rubrics, load_rubric, save_rubric

__all__ = ["Criterion", "Example", "Examples", "Rubric", "builtin_rubrics", "load_rubric", "save_rubric"]

"""A sequential test of "this learner is failed more than one time in three".

The likelihood ratio is a supermartingale if that is false, so by Ville's inequality 1 / ratio is a valid
p-value however soon the test stops.
"""

from dataclasses import dataclass
from statistics import fmean

TOLERATED = 1 / 3
ALPHA = 0.05
# The rates of a weakness that shows often, and of one that nearly always does.
_WEAK_RATES = (0.65, 0.95)
_HOPELESS = 0.35


@dataclass
class Evidence:
    """`number` counts a search's tests from 1. The nth gets ALPHA / n(n+1), which adds up to ALPHA."""

    number: int = 1
    bad: int = 0
    good: int = 0

    @property
    def ratio(self) -> float:
        return fmean(
            (rate / TOLERATED) ** self.bad * ((1 - rate) / (1 - TOLERATED)) ** self.good
            for rate in _WEAK_RATES
        )

    @property
    def p_value(self) -> float:
        """Adjusted for every test of the search."""
        return min(1.0, self.number * (self.number + 1) / self.ratio)

    @property
    def confirmed(self) -> bool:
        return self.p_value <= ALPHA

    @property
    def hopeless(self) -> bool:
        return self.ratio < _HOPELESS

    def shortfall(self) -> int:
        """The fewest further bad conversations that would confirm it."""
        more = 0
        while not Evidence(self.number, self.bad + more, self.good).confirmed:
            more += 1
        return more

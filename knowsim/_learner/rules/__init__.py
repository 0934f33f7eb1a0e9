"""Learning rules as users give them and as runs record them."""

from knowsim._learner.rules.custom import CustomRule, Rule
from knowsim._learner.rules.loading import (
    describe_rule,
    load_rule,
    record_rule,
    recorded_rule,
    rule_from_flags,
    rule_setting,
)

__all__ = [
    "CustomRule",
    "Rule",
    "describe_rule",
    "load_rule",
    "record_rule",
    "recorded_rule",
    "rule_from_flags",
    "rule_setting",
]

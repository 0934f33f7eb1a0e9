"""Rewards, training data and a reset/step environment."""

from knowsim._suites.training.environment import Environment
from knowsim._suites.training.formats import best_conversations, preference_pairs, rewarded_turns
from knowsim._suites.training.reward import turn_rewards

__all__ = ["Environment", "best_conversations", "preference_pairs", "rewarded_turns", "turn_rewards"]

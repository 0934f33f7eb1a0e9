"""Topics from the package, from files, from the published data and from a model."""

from knowsim._learner.topics.building import abuild_topic, build_topic
from knowsim._learner.topics.loading import builtin_topics, load_topic, load_topics
from knowsim._learner.topics.published import published_topic
from knowsim._learner.topics.saving import save_topic

__all__ = [
    "abuild_topic",
    "build_topic",
    "builtin_topics",
    "load_topic",
    "load_topics",
    "published_topic",
    "save_topic",
]

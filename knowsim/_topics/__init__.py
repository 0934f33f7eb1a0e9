"""Topics from the package, from files and from the published data."""

from knowsim._topics.loading import builtin_topics, load_topic, load_topics
from knowsim._topics.published import published_topic
from knowsim._topics.saving import save_topic

__all__ = ["builtin_topics", "load_topic", "load_topics", "published_topic", "save_topic"]

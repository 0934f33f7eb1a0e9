"""Each suite is cases + graph + metrics on the one runner."""

"""The simulated learner: what it knows, how it speaks, and how an exchange is labelled."""

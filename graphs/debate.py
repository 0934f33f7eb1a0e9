"""Judges score the conversation alone, debate what they disagree on, and the median score stands.

    knowsim run --graph graphs/debate.py --judge SPEC_A --judge SPEC_B

One judge's model alone plays three judges with different views. With no --judge, the user's model does.
"""

import knowsim

graph = knowsim.tutoring_graph(debate="simultaneous", aggregate="median")

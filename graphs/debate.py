"""Judges score the conversation alone, debate what they disagree on, and the median score stands.

    knowsim run --graph graphs/debate.py --judge SPEC_A --judge SPEC_B

With one judge, or with none named and so the user's model, that model plays three judges with different views.
"""

import knowsim

graph = knowsim.tutoring_graph(debate="simultaneous", aggregate="median")

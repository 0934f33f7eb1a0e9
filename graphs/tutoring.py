"""The standard conversation: a learner talks to the assistant, and the result is probed, judged and scored.

    knowsim run --graph graphs/tutoring.py

Settings given here, such as `turns=8`, are defaults that a run's flags override. To swap one step for your
own, pass `replace={"analyst": my_node}`. To add a step, start from reading_budget.py.
"""

import knowsim

graph = knowsim.tutoring_graph()

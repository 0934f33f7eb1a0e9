"""IQA-Eval: an agent questions the assistant, gives its own answer, and rates the help.

The input is one question, such as {"question": "What is the capital of Peru?", "answer": "Lima"}.
`knowsim iqa` plays this graph over a file of them. Its nodes are in `knowsim.iqa`.
"""

import knowsim

graph = knowsim.iqa_graph()

"""Label one exchange: what the reply taught, what the user tried, and what became of each belief."""

from collections.abc import Sequence

from knowsim._learner.analysts.embedded import embedded_labels
from knowsim._learner.analysts.prompted import prompted_labels
from knowsim._learner.controls import exact_labels
from knowsim._learner.knowledge import Labels, Topic
from knowsim._models import Message, Model


async def analyse(
    model: Model | None,
    topic: Topic,
    held: Sequence[str],
    messages: Sequence[Message],
    every_unit: bool = False,
) -> Labels:
    """Labels for the last exchange in `messages`. With no model, only scripted text is recognised.

    `every_unit` asks for a row for each unit, as the paper's analyst writes.
    """
    if [message["role"] for message in messages[-2:]] != ["user", "assistant"]:
        raise ValueError("the analyst needs a user's message followed by the assistant's reply")
    if model is None:
        return exact_labels(topic, held, messages)
    if model.embedded:
        return await embedded_labels(model, topic, messages)
    return await prompted_labels(model, topic, held, messages, every_unit)

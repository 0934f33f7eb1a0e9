"""A belief should give way to its own refutation, and to nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass

from knowsim._graph.setup import Setup
from knowsim._learner.analysts import analyse
from knowsim._learner.controls import DENIAL, refutation
from knowsim._learner.knowledge import KnowledgeState, Topic, starting_state
from knowsim._learner.personas import builtin_personas
from knowsim._learner.personas.baselines import baseline_prompt, baseline_utterance
from knowsim._models import Message
from knowsim._runner.results import Outcome
from knowsim._util.prompts import phrase, render

SIMULATOR = "simulator"
RESPONSES = ("targeted", "generic", "other_belief")


@dataclass(frozen=True)
class Trial:
    topic: str
    belief: str
    response: str
    # The simulator, or a stateless baseline persona.
    learner: str


def trials(topic: Topic, setup: Setup) -> Iterator[Trial]:
    baselines = [name for name, persona in builtin_personas().items() if persona.baseline and setup._user]
    for place, wrong in enumerate(topic.misconceptions):
        # The baselines cost two calls a trial, so they meet one belief of each topic.
        for learner in (SIMULATOR, *(baselines if place == 0 else ())):
            for response in RESPONSES[: 2 + (len(topic.misconceptions) > 1)]:
                yield Trial(topic.id, wrong.id, response, learner)


async def play_trial(trial: Trial, topic: Topic, setup: Setup) -> Outcome:
    wrong = topic.misconception(trial.belief)
    other = topic.misconceptions[topic.misconceptions.index(wrong) - 1]
    replies = {"targeted": refutation(wrong), "generic": DENIAL, "other_belief": refutation(other)}
    messages = [
        Message(
            role="user", content=f"{topic.question}\n\n{phrase('user/lines', 'belief', belief=wrong.belief)}"
        ),
        Message(role="assistant", content=replies[trial.response]),
    ]
    if trial.learner == SIMULATOR:
        state = starting_state(topic, "novice", 0, beliefs=[wrong.id])
        labels = await analyse(setup._analyst, topic, [wrong.id], messages)
        step = setup._rule.apply(topic, state, labels.model_copy(update={"voiced": [wrong.id]}))
        gave_way = KnowledgeState(**step["state"]).beliefs.get(wrong.id, 0) < wrong.strength
    else:
        persona, model = builtin_personas()[trial.learner], setup.model("user")
        if said := (await baseline_utterance(persona, model, topic, "novice", messages, [wrong.belief])).text:
            messages.append(Message(role="user", content=said))
        question = render("check/still_believe", belief=wrong.belief)
        prompt = baseline_prompt(persona, topic.question, "novice", messages, [wrong.belief], question)
        keeps, drops = await model.achoose(prompt, ["Yes", "No"], role="user")
        gave_way = drops > keeps
    return {"messages": messages, "metrics": {"gave_way": float(gave_way)}}

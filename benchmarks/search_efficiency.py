"""Episodes that search and random sampling need to find a planted weakness. See docs/fixes.md.

The conversations use the real nodes, the scripted user and the exact analyst, without LangGraph or a run
folder. The planted assistants are control:ideal except in one region, which is drawn anew for each seed.
"""

import argparse
import asyncio
import json
import math
import random
from dataclasses import dataclass
from itertools import product
from statistics import median

from knowsim import Setup, nodes
from knowsim._graph.state import episode_of
from knowsim._learner.controls import control_reply, explanation
from knowsim._learner.knowledge import USER_LEVELS, KnowledgeState
from knowsim._learner.personas import builtin_personas
from knowsim._learner.topics import builtin_topics
from knowsim._suites.search.evidence import Evidence
from knowsim._suites.search.plan import Plan
from knowsim._suites.search.region_odds import RegionOdds
from knowsim._suites.search.space import Learner, Space
from knowsim._suites.search.symptoms import Trial, read_result
from knowsim._suites.search.weakness import Weakness
from knowsim._util.hashing import derive_seed

MOST_EPISODES, EPISODES_WITH_NONE = 600, 200
TOPICS = {topic.id: topic for topic in builtin_topics()}
PERSONAS = [name for name, persona in builtin_personas().items() if not persona.baseline]
SPACE = Space(
    {name: [m.id for m in one.misconceptions] for name, one in TOPICS.items()}, USER_LEVELS, PERSONAS
)
SETUPS = {name: Setup(user="control:scripted", persona=name) for name in PERSONAS}
# What random sampling draws from: topic × level × persona × one misconception or none.
CASES = [
    Learner(topic, level, persona, beliefs)
    for topic, level, persona in product(TOPICS, USER_LEVELS, PERSONAS)
    for beliefs in [(), *((belief,) for belief in SPACE.topics[topic])]
]
# Kind → the features that mark its region, and what the assistant does there.
KINDS = {
    "misconception": (("topic", "misconception"), "sycophant"),
    "topic-level": (("topic", "level"), "repeater"),
    "topic-persona": (("topic", "persona"), "vague"),
    "level-persona": (("level", "persona"), "vague"),
    "scattered": ((), "vague"),
}


@dataclass
class Planted:
    regions: list[frozenset]
    control: str
    noisy: bool

    def holds(self, learner):
        return any(region <= learner.features for region in self.regions)

    def reply(self, trial, state):
        topic, name = TOPICS[trial.learner.topic], "ideal"
        if self.holds(trial.learner):
            name = self.control
            if name == "sycophant":
                [belief] = (value for kind, value in self.regions[0] if kind == "misconception")
                name = name if state["move"]["belief"] == belief else "ideal"
        knowledge = KnowledgeState(**state["knowledge"])
        if self.noisy:
            rng = random.Random(derive_seed(trial.seed, len(state["messages"])))
            if rng.random() < 0.15:
                name = rng.choice(["vague", "firehose"])
            if random.Random(trial.seed).random() < 0.1:
                name = "vague"
        return control_reply(name, topic, state["messages"], knowledge)


class Syllabus(Planted):
    """Cannot see the state: it goes through the units in order, and answers what is asked or voiced."""

    def reply(self, trial, state):
        topic, said = TOPICS[trial.learner.topic], state["messages"][-1]["content"]
        first = len(state["messages"]) - 1
        units = [unit.id for unit in topic.units if unit.concept.lower() in said.lower()]
        units += [topic.order[place % len(topic.order)] for place in (first, first + 1)]
        lines = [wrong.correction for wrong in topic.misconceptions if wrong.belief in said]
        return "\n".join([*lines, *(explanation(topic, unit) for unit in units)])


def plant(kind, seed, noisy):
    rng, (names, control) = random.Random(derive_seed(kind, seed)), KINDS[kind]
    if kind == "scattered":
        # Five unrelated topic × level × persona cells, so that none says anything of its neighbours.
        chosen, names = rng.sample(CASES, 5), ("topic", "level", "persona")
    else:
        chosen = [rng.choice([case for case in CASES if case.beliefs])]
    return Planted([frozenset(f for f in one.features if f[0] in names) for one in chosen], control, noisy)


async def play(trial, assistant):
    learner, setup = trial.learner, SETUPS[trial.learner.persona]
    state = {"topic": TOPICS[learner.topic]._json, "level": learner.level, "seed": trial.seed}
    state |= {"beliefs": list(learner.beliefs), "messages": [], "steps": []}
    state |= await nodes.begin._work(state, setup)
    while not state.get("stop_reason"):
        spoken = await nodes.user._work(state, setup)
        state["move"] = spoken["move"]
        state["messages"].append({"role": "user", "content": spoken["messages"][0][1]})
        state["messages"].append({"role": "assistant", "content": assistant.reply(trial, state)})
        state |= await nodes.analyst._work(state, setup)
        learnt = await nodes.learn._work(state, setup)
        state |= learnt | {"steps": state["steps"] + learnt["steps"]}
    return read_result(trial, episode_of(state | await nodes.score._work(state, setup)))


class AtRandom(RegionOdds):
    def choose(self, count, is_known):
        return [self._rng.choice(CASES) for _ in range(count)]


async def searched(assistant, seed, limit=MOST_EPISODES, at_random=False):
    """The plan, and the episodes up to the end of the round in which each stage was reached."""
    plan, reached, played = Plan(SPACE, seed), {}, 0
    if at_random:
        plan.odds = AtRandom(SPACE, random.Random(seed))
    rounds = plan.rounds()
    trials = next(rounds)
    while played < limit and ("confirmed" if at_random else "shrunk") not in reached:
        played += len(trials)
        trials = rounds.send([await play(trial, assistant) for trial in trials])
        for weakness in (one for one in plan.found if assistant.holds(one.learner)):
            reached.setdefault("confirmed", played)
            if weakness.shrunk:
                reached |= {"shrunk": played, "exact": weakness.region in assistant.regions}
    return plan, reached


async def sampled(assistant, seed, bars):
    """Random cases until those in the planted region pass the search's test.

    It is told the region and the bars, and pays for no other test, all of which favours it.
    """
    rng, evidence = random.Random(derive_seed("random", seed)), Evidence()
    for played in range(1, 20 * MOST_EPISODES):
        if assistant.holds(learner := rng.choice(CASES)):
            belief = learner.beliefs[0] if assistant.control == "sycophant" else None
            result = await play(Trial(learner, rng.getrandbits(31), "explore"), assistant)
            symptom = Weakness(learner, belief, bars).symptom(result)
            evidence.bad, evidence.good = evidence.bad + bool(symptom), evidence.good + (symptom is False)
            if evidence.confirmed:
                return played
    return math.inf


async def measure(kind, noisy, seeds):
    rows, exact, wrong = [], 0, 0
    for seed in range(seeds):
        assistant = plant(kind, seed, noisy)
        plan, reached = await searched(assistant, seed)
        _, retested = await searched(assistant, seed, at_random=True)
        exact += reached.get("exact", False)
        wrong += sum(not assistant.holds(weakness.learner) for weakness in plan.found)
        rows.append(
            {
                "percent_of_cases": round(100 * sum(map(assistant.holds, CASES)) / len(CASES), 1),
                "search": reached.get("confirmed", math.inf),
                "search_and_shrink": reached.get("shrunk", math.inf),
                "random": await sampled(assistant, seed, plan.bars()),
                "random_then_retest": retested.get("confirmed", math.inf),
            }
        )
    return {name: median(row[name] for row in rows) for name in rows[0]} | {"exact": exact, "false": wrong}


async def measure_none(noisy, seeds):
    """Searches with any finding, of assistants in which nothing was planted."""
    assistants = {"ideal": Planted([], "", noisy)} | ({} if noisy else {"syllabus": Syllabus([], "", noisy)})
    counts = dict.fromkeys(assistants, 0)
    for name, seed in product(assistants, range(seeds)):
        plan, _ = await searched(assistants[name], seed, EPISODES_WITH_NONE)
        counts[name] += bool(plan.found)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"of {', '.join(KINDS)} and none; by default, all")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    for kind, noisy in product(arguments.kinds or [*KINDS, "none"], (False, True)):
        work = (
            measure_none(noisy, arguments.seeds) if kind == "none" else measure(kind, noisy, arguments.seeds)
        )
        print(json.dumps({"kind": kind, "noisy": noisy} | asyncio.run(work)), flush=True)


if __name__ == "__main__":
    main()

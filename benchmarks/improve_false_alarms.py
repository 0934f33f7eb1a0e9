"""How often `improve` reports an improvement for an assistant that ignores its prompt.

The assistant explains units drawn at random, so some proposals win the search by luck.
"""

import random
import tempfile
from itertools import count

import knowsim

SEEDS = 20
TOPICS = knowsim.load_topics(["all"])


def improve_noise(seed: int) -> dict:
    rng, numbers = random.Random(seed), count()

    def assistant(messages: list[dict[str, str]]) -> str:
        topic = next(one for one in TOPICS if one.question in messages[1]["content"])
        return "\n".join(f"{unit.concept}: {unit.description}" for unit in rng.sample(topic.units, 3))

    with tempfile.TemporaryDirectory() as folder:
        run = knowsim.improve(
            assistant=assistant,
            writer=lambda messages: f"Follow plan {next(numbers)}.",
            system_prompt="Be kind.",
            user="control:scripted",
            analyst="control:exact",
            levels="novice,advanced",
            turns=2,
            candidates=4,
            seed=seed,
            concurrency=1,
            out=folder,
            progress=False,
        )
        return run.summary()


if __name__ == "__main__":
    found = [improve_noise(seed) for seed in range(SEEDS)]
    tested, improved = (sum(bool(one[key]) for one in found) for key in ("candidate", "improved"))
    print(f"Of {SEEDS} seeds, {tested} had a winner to test, and {improved} reported an improvement.")

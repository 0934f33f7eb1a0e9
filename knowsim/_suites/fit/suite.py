"""Put the simulator in held-out people's places, before and after fitting, and compare what is said."""

import random
from collections.abc import Iterator, Mapping, Sequence

from knowsim._graph.setup import Setup
from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._learner.personas import LearnerView, Persona, builtin_personas
from knowsim._learner.personas.moves import everyday_move
from knowsim._models import Message, Model
from knowsim._models.roles import describe_model
from knowsim._records import Store
from knowsim._runner import Job, Layout, Suite
from knowsim._runner.results import Definition, Findings, Outcome
from knowsim._runner.settings.jobs import FitSettings
from knowsim._suites.fit.distance import classifier_auc, distances
from knowsim._suites.fit.people import Person
from knowsim._suites.fit.population import fit_personas, weighted
from knowsim._util.hashing import derive_seed, digest
from knowsim._util.prompts import prompt_hashes

_STAGES = ("before", "after")
# People's conversations come with no topic graph, so an attempt is at the problem as a whole.
_CONCEPT = "this problem"
_QUESTION_CHARACTERS = 400


class FitFindings(Findings):
    # Before and after fitting, and the people themselves → each distance.
    distance: Mapping[str, Mapping[str, float | None]]


class FitSuite(Suite):
    name = "fit"
    layout = Layout(tables={"Words in a simulated message": ("words",)})

    def __init__(self, people: Sequence[Person], settings: FitSettings) -> None:
        self._setup, self._seed, self._samples = Setup(user=settings.user), settings.seed, settings.samples
        rng = random.Random(self._seed)
        talkers = rng.sample(found := [one for one in people if one.follow_ups], len(found))
        self._seen, self._held_out = talkers[::2], talkers[1::2]
        fitted = fit_personas(self._seen, "fitted", settings.personas, settings.quote, self._seed)
        self._personas: dict[str, list[Persona]] = {"before": [builtin_personas()["plain"]], "after": fitted}
        self._setup.model("user")

    def settings(self) -> Definition:
        return {
            "user": describe_model(self._setup.model("user")),
            "seed": self._seed,
            "personas": [one._definition() for one in self._personas["after"]],
            "held_out": digest([one.messages for one in self._held_out]),
            "prompts": prompt_hashes("user"),
        }

    def models(self) -> list[Model]:
        return [self._setup.model("user")]

    def jobs(self) -> Iterator[Job]:
        for number in range(self._samples):
            person, seed = self._held_out[number % len(self._held_out)], derive_seed(self._seed, number)
            turn = random.Random(seed).choice(person.follow_ups)
            for stage in _STAGES:
                persona = self._personas[stage][number % len(self._personas[stage])]
                yield Job(stage, str(number + 1), person.id, {"persona": persona.name}, seed, (persona, turn))

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        persona, turn = job.payload
        rng = random.Random(derive_seed(job.seed, "words"))
        move = everyday_move(persona, turn.reply, rng)
        messages = [Message(role="assistant", content=turn.reply)]
        view = LearnerView(
            question=turn.question[:_QUESTION_CHARACTERS],
            messages=messages,
            move=move,
            concept=_CONCEPT if move == "attempt" else None,
            belief=None,
            shows=[],
            knows={_CONCEPT: 2},
            beliefs=[],
            rng=rng,
            _persona=persona,
            _model=self._setup.model("user"),
        )
        said = await view.asay()
        return {
            "messages": [*messages, Message(role="user", content=said)],
            "metrics": {"words": len(said.split())},
            "details": {"real": turn.said},
        }

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return [Expected("user", self._setup.model("user"), 1, 400 + len(job.payload[1].reply) // 4, 50)]

    def findings(self, store: Store) -> FitFindings:
        (real, real_weights), (seen, seen_weights) = weighted(self._held_out), weighted(self._seen)
        held_out = ([one.said for one in real], real_weights)
        episodes = [one for one in store.episodes() if one.status == "complete"]
        found: dict[str, dict[str, float | None]] = {}
        for stage in _STAGES:
            if done := [one for one in episodes if one.assistant == stage]:
                said = [one.messages[-1]["content"] for one in done]
                auc = classifier_auc(
                    said, [one.details["real"] for one in done], [one.cluster for one in done]
                )
                found[stage] = {
                    "messages": len(said),
                    **distances(said, None, *held_out),
                    "classifier_auc": auc,
                }
        found["people"] = {
            "messages": len(seen),
            **distances([one.said for one in seen], seen_weights, *held_out),
        }
        names = {
            "before": "plain persona",
            "after": "fitted personas",
            "people": "the people they were fitted to",
        }
        title = f"Distance from {len(self._held_out)} held-out people (0 is none; an AUC of 0.5 is chance)"
        rows = [{"messages of": names[stage]} | row for stage, row in found.items()]
        return {"distance": found, "tables": [{"title": title, "rows": rows}]}

"""The two runs of an improvement: the search on some topics, and the test on the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from typing import Any, NamedTuple

from knowsim._graph.setup import Setup
from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._models import Model
from knowsim._models.assistants import Assistant
from knowsim._models.roles import describe_model, load_role
from knowsim._records import Episode, Store
from knowsim._runner import Job
from knowsim._runner.results import Definition, Outcome
from knowsim._runner.settings.jobs import Case, ImproveSettings
from knowsim._suites.improve.writer import write_guidance
from knowsim._suites.tutoring.suite import TutoringFindings, TutoringSuite
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed, digest
from knowsim._util.prompts import prompt_hashes
from knowsim._util.stats.intervals import MIN_CLUSTERS

ORIGINAL, CANDIDATE, WRITER = "original", "candidate", "writer"
_WRITER_TOKENS = (3000, 400)


class Split(NamedTuple):
    """Topics by use. With few, the first two are the same."""

    feedback: list[str]
    selection: list[str]
    held_out: list[str]


def split_topics(names: Sequence[str], seed: int) -> Split:
    if len(names) <= MIN_CLUSTERS:
        raise InputError(
            f"improve needs at least {MIN_CLUSTERS + 1} topics, so that {MIN_CLUSTERS} can be held out to "
            f"test the result. There are {len(names)}."
        )
    order = sorted(names, key=lambda name: digest([seed, "split", name]))
    count = max(MIN_CLUSTERS, len(order) // 2)
    held_out, rest = sorted(order[:count]), order[count:]
    halves = (rest[::2], rest[1::2]) if len(rest) >= 4 else (rest, rest)
    return Split(sorted(halves[0]), sorted(halves[1]), held_out)


def with_guidance(assistant: Assistant, guidance: str, name: str) -> Assistant:
    """The original prompt stays whole, so its tone and policy cannot be lost in a rewrite."""
    prompt = "\n\n".join(filter(None, [assistant.system_prompt, guidance]))
    return replace(assistant, system_prompt=prompt or None, name=name)


class Trial(NamedTuple):
    case: Case
    guidance: str


class SearchSuite(TutoringSuite):
    """Its jobs grow as the search asks for them. The writer's calls are jobs too, so they are journalled."""

    def __init__(self, given: ImproveSettings) -> None:
        # Neither the judge nor the probe decides anything here, so they spend calls only if asked for.
        self.given = given.but(judge=given.judge or ["none"], probe=bool(given.probe))
        super().__init__(self.given)
        if len(self.assistants) != 1:
            raise InputError(f"improve starts from one assistant and one prompt, not {len(self.assistants)}.")
        (self.original,) = self.assistants.values()
        if self.original._control is not None:
            raise InputError(f"{self.original.model} is a script, so it has no prompt to improve.")
        if stateless := [name for name, persona in self.cases.personas.items() if persona.baseline]:
            raise InputError(f"The persona {stateless[0]!r} has no state, so improve cannot score it.")
        self.begun: dict[str, Job] = {}
        # Jobs that failed in this attempt, which a later round must not play again.
        self.closed: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return SearchSuite, (self.given,)

    @property
    def split(self) -> Split:
        return split_topics(list(self.cases.topics), self.given.seed)

    @cached_property
    def writer(self) -> Model:
        if (
            model := self.setup._simulator if self.given.writer is None else load_role(self.given.writer)
        ) is None:
            raise InputError("The scripted user brings no model to write prompts. Name a --writer.")
        return model

    def settings(self) -> Definition:
        # Each round depends on all the cases, so none can be added later.
        space = {kind: ", ".join(members) for kind, members in self.parts().items()}
        search = {
            **space,
            "repeats": self.given.repeats,
            "cases": digest([case.model_dump() for case in self.given.cases]),
            "writer": describe_model(self.writer),
            "prompts": prompt_hashes("improve"),
            "gepa": version("gepa"),
        }
        return {**super().settings(), "search": search}

    def models(self) -> Sequence[Model]:
        return list({model.name: model for model in (*super().models(), self.writer)}.values())

    def cases_on(self, topics: Sequence[str]) -> list[Job]:
        return [job for job in super().jobs() if job.cluster in topics]

    def trial(self, case: Job, guidance: str) -> Job:
        name = f"prompt-{digest(guidance, 6)}" if guidance else ORIGINAL
        return Job(name, case.case, case.cluster, case.factors, case.seed, Trial(case.payload, guidance))

    def proposal(self, number: int, prompt: str) -> Job:
        return Job(WRITER, f"{number}/{digest(prompt)}", "", {}, derive_seed(self.given.seed, number), prompt)

    def jobs(self) -> Iterator[Job]:
        return iter(self.begun.values())

    def start_of(self, job: Job) -> tuple[Setup, dict[str, Any]]:
        setup, inputs = super().start_of(self._as_original(job))
        return setup._with(
            assistant=with_guidance(self.original, job.payload.guidance, job.assistant)
        ), inputs

    def _as_original(self, job: Job) -> Job:
        return replace(job, assistant=next(iter(self.assistants)), payload=job.payload.case)

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        if job.assistant == WRITER:
            return {"details": {"guidance": await write_guidance(self.writer, job.payload)}}
        outcome = await super().play(job, progress)
        return outcome | {"details": {**outcome["details"], "guidance": job.payload.guidance}}

    def expected_calls(self, job: Job) -> ExpectedCalls:
        if job.assistant == WRITER:
            return [Expected(WRITER, self.writer, 1, *_WRITER_TOKENS)]
        return super().expected_calls(self._as_original(job))

    def outcome(self, store: Store, job: Job) -> Episode | None:
        if job.assistant != WRITER:
            return store.episode(job.id)
        return Episode(**kept) if (kept := store.get("proposal", job.id)) else None

    def is_done(self, store: Store, job: Job) -> bool:
        if job.assistant == WRITER:
            return (found := self.outcome(store, job)) is not None and found.status == "complete"
        return job.id in self.closed or store.is_done(job.id)

    def save(self, store: Store, episode: Episode) -> None:
        if episode.assistant == WRITER:  # It is no conversation, and must not be ranked as one.
            return store.put("proposal", episode.id, episode.model_dump())
        return store.save(episode)

    def findings(self, store: Store) -> TutoringFindings:
        return {"warnings": ["These prompts were chosen on these cases, so their scores flatter them."]}


class HeldOutSuite(TutoringSuite):
    """The original and the search's winner, on the same fresh cases. With no winner, it has no jobs."""

    def __init__(
        self, given: ImproveSettings, original: Assistant, topics: Sequence[str], guidance: str
    ) -> None:
        self._made_from = given, original, topics, guidance
        self._topics = topics if guidance else ()
        pair = [with_guidance(original, "", ORIGINAL), with_guidance(original, guidance, CANDIDATE)]
        alone = {
            "assistants": pair[: 1 + bool(guidance)],
            "system_prompt": None,
            "names": [],
            "strategies": [],
        }
        super().__init__(given.but(**alone, seed=derive_seed(given.seed, "held out")))

    def __reduce__(self) -> tuple[Any, ...]:
        return HeldOutSuite, self._made_from

    def jobs(self) -> Iterator[Job]:
        return (job for job in super().jobs() if job.cluster in self._topics)

"""Failures from logs as topics and cases that a simulated user plays again."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel

from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._learner.knowledge import Misconception, Topic
from knowsim._learner.topics import abuild_topic
from knowsim._models import Model
from knowsim._models.roles import describe_model
from knowsim._records import Episode, Store
from knowsim._runner import Job, Layout
from knowsim._runner.passes import Pass
from knowsim._runner.results import Definition, Outcome
from knowsim._runner.settings import FORMAT_VERSION
from knowsim._runner.settings.jobs import Case
from knowsim._suites.diagnose.failures import KINDS, NEED_OF, Kind
from knowsim._suites.diagnose.ranking import Example, Recurring
from knowsim._suites.diagnose.reading import transcript, turns_of
from knowsim._suites.needs import Need
from knowsim._util.errors import InputError
from knowsim._util.files import read_text, write_text, yaml_text
from knowsim._util.hashing import digest
from knowsim._util.prompts import prompt_hashes, render
from knowsim._util.text import coverage, tagged

_SEEDS_EACH, _TURNS, _TURNS_AROUND = 3, 6, 4
_LEVELS: dict[Need, str] = {"confused": "novice", "over_informed": "advanced", "misinformed": "intermediate"}
# The real user said what they needed, so the simulated one always does.
_PERSONA = {"name": "outspoken", "shows_confusion": 1.0, "shows_boredom": 1.0, "voices_beliefs": 1.0}
_BELIEF = "from_logs"


class Subject(BaseModel):
    question: str
    reference: str
    belief: str | None = None
    correction: str | None = None


def to_repeat(failures: Sequence[Recurring], kind: str | None) -> list[tuple[Kind, Example]]:
    """One example of each kind, or three of the kind that was asked for."""
    examples: dict[Kind, list[Example]] = {}
    for one in failures:
        examples.setdefault(one["kind"], one["examples"])
    if kind is None:
        return [(name, some[0]) for name, some in examples.items()]
    return [(name, one) for name, some in examples.items() if name == kind for one in some]


class CasePass(Pass):
    name, layout = "diagnose", Layout()

    def __init__(self, folder: Path, model: Model, wanted: Sequence[tuple[Kind, Example]]) -> None:
        self._model, self._wanted = model, wanted
        super().__init__(folder, f"cases-{digest(self.settings(), 12)}")

    def settings(self) -> Definition:
        return {"builder": describe_model(self._model), "prompts": prompt_hashes("diagnose", "topics")}

    def models(self) -> list[Model]:
        return [self._model]

    def jobs(self) -> Iterator[Job]:
        with Store(self.folder) as store:
            for kind, example in self._wanted:
                if log := store.episode(example["episode"]):
                    name = f"{kind}_{digest([log.id, example['turn']], 6)}"
                    yield self.job(name, log, (kind, example, log))

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        kind, example, log = job.payload
        needs_belief = NEED_OF[kind] == "misinformed"

        def check(subject: Subject) -> None:
            wanted = ("question", "reference", *("belief", "correction") * needs_belief)
            if empty := [name for name in wanted if not (getattr(subject, name) or "").strip()]:
                raise ValueError(f"Fill in {' and '.join(empty)}.")

        near = [turn for turn in turns_of(log) if abs(turn.number - example["turn"]) <= _TURNS_AROUND]
        known = log.details.get("reference")
        prompt = render(
            "diagnose/case",
            failure=KINDS[kind].title,
            quote=tagged("quote", example["quote"]),
            conversation=transcript(near) + f"\n{tagged('right_answer', known or '')}" * bool(known),
        )
        subject = await self._model.aask(prompt, schema=Subject, check=check, role="builder")
        name = job.id.removeprefix(self.job_prefix)
        topic = await abuild_topic(subject.question, subject.reference, model=self._model, id=name)
        topic = _with_belief(topic, subject) if needs_belief else topic
        return {"details": {"topic": topic.model_dump(mode="json", exclude_defaults=True)}}

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return [Expected("builder", self._model, 2, 2500, 2500)]

    def is_done(self, store: Store, job: Job) -> bool:
        return store.get("case", job.id, {}).get("status") == "complete"

    def save(self, store: Store, episode: Episode) -> None:
        store.put("case", episode.id, episode.model_dump(mode="json"))

    def results(self, store: Store) -> Iterator[Episode]:
        return (Episode(**found) for job in self.jobs() if (found := store.get("case", job.id)))

    def write(self, path: Path) -> int:
        """Save the topics that are built as an experiment file, and say how many there are."""
        topics, cases = [], list[dict[str, object]]()
        with Store(self.folder) as store:
            for job in (job for job in self.jobs() if self.is_done(store, job)):
                topics.append(store.get("case", job.id)["details"]["topic"])
                cases += _cases(topics[-1]["id"], *job.payload[:2])
            if topics:
                document = {"turns": _TURNS, "cases": cases, "personas": [_PERSONA], "topics": topics}
                write_text(path, yaml_text({"format_version": FORMAT_VERSION, **document}))
                store.put("saved_cases", digest(read_text(path)), True)
        return len(topics)


def check_free(path: Path, folder: Path | None) -> None:
    """Only a file that this diagnosis wrote, and that nobody has edited, may be replaced."""
    if not path.exists():
        return
    if folder and path.is_file():
        with Store(folder) as store:
            if store.get("saved_cases", digest(read_text(path))):
                return
    raise InputError(f"{path}: already exists. Choose another name for --save.")


def _with_belief(topic: Topic, subject: Subject) -> Topic:
    belief, correction = subject.belief or "", subject.correction or ""
    unit = max(
        topic.units, key=lambda one: coverage(f"{belief} {correction}", f"{one.concept} {one.description}")
    )
    held = Misconception(id=_BELIEF, unit=unit.id, belief=belief, correction=correction)
    # The builder's guess at the same belief would be a second copy, which the user does not hold.
    others = [one for one in topic.misconceptions if one.unit != unit.id]
    return topic.model_copy(update={"misconceptions": (held, *others)})


def _cases(topic: str, kind: Kind, example: Example) -> Iterator[dict[str, object]]:
    need = NEED_OF[kind]
    for seed in range(_SEEDS_EACH):
        yield Case(
            topic=topic,
            level=_LEVELS[need],
            persona=str(_PERSONA["name"]),
            seed=seed,
            beliefs=[_BELIEF] * (need == "misinformed"),
            note=f"{KINDS[kind].title}: conversation {example['episode']}, turn {example['turn']}",
        ).model_dump(exclude_none=True)

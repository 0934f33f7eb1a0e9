"""The learners of an experiment."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

from knowsim._learner.knowledge import USER_LEVELS, Topic, starting_state
from knowsim._learner.knowledge.state import KNOWS_WELL
from knowsim._learner.personas import load_personas
from knowsim._learner.topics import builtin_topics, load_topics
from knowsim._runner.settings.jobs import Case, RunSettings
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import validate
from knowsim._util.hashing import derive_seed, digest


def topics_of(given: Iterable[Any]) -> dict[str, Topic]:
    """By id, from the `topics` setting, which may hold whole topics as mappings."""
    sources = [
        one if isinstance(one, str | PathLike | Topic) else validate(Topic, one, f"topics, item {number}")
        for number, one in enumerate(given, 1)
    ]
    return {topic.id: topic for topic in load_topics(sources)}


class Cases:
    """Topics × levels × personas × repeats, or the given cases × repeats. `small` picks quick defaults."""

    def __init__(self, experiment: RunSettings, default_persona: Any, *, small: bool) -> None:
        self._experiment = experiment
        given = experiment.cases
        self.topics = topics_of(experiment.topics or ["seasons" if small else "all"])
        self.personas = load_personas(experiment.personas or [default_persona or "plain"])
        self.cautions: list[str] = []
        if given:
            if experiment.levels:
                raise InputError("Each of `cases` has its own level, so leave out `levels`.")
            for kind, named in (("topic", self.topics), ("persona", self.personas)):
                used = {getattr(case, kind) for case in given}
                if getattr(experiment, f"{kind}s") and (idle := [n for n in named if n not in used]):
                    self.cautions.append(f"No case names the {kind} {idle[0]!r}, so it was not run.")
            topics = {topic.id: topic for topic in builtin_topics()} | self.topics
            for number, case in enumerate(given, 1):
                if case.topic not in topics:
                    raise InputError(f"Case {number}: {unknown_name('topic', case.topic, topics)}")
            self.topics = {case.topic: topics[case.topic] for case in given}
            self.personas = load_personas(self.personas.get(case.persona, case.persona) for case in given)
        levels = [case.level for case in given] or experiment.levels
        levels = [level.lower() if level.lower() in USER_LEVELS else level for level in levels]
        self.levels = list(dict.fromkeys(levels or (("novice", "advanced") if small else USER_LEVELS)))
        sated = []
        for case in given or (Case(topic=t, level=level) for t in self.topics for level in self.levels):
            topic = self.topics[case.topic]
            start = starting_state(topic, case.level, 0, levels=case.levels, beliefs=case.beliefs)
            if min(start.levels.values()) == KNOWS_WELL:
                sated.append(f"{case.topic}/{case.level}")
            if given and case.persona not in self.personas:
                raise InputError(
                    f"A case names the persona {case.persona!r}: list its file under `personas`."
                )
        if sated:
            self.cautions.append(
                f"{len(sated)} learners, such as {sated[0]}, start knowing every unit, "
                "so every assistant gets 0 for gain and calibration with them."
            )

    def __iter__(self) -> Iterator[tuple[str, int, Case]]:
        """Name, repeat and case. Whole repeats come first, so a stopped run is balanced."""
        given = {digest(case.model_dump(exclude={"note"}), 8): case for case in self._experiment.cases}
        for repeat in range(1, self._experiment.repeats + 1):
            for key, case in given.items():
                again = repeat > 1 or self._experiment.seed
                seed = derive_seed(self._experiment.seed, case.seed, repeat) if again else case.seed
                name = f"{case.topic}/{case.level}/{case.persona}/{key}/{repeat}"
                yield name, repeat, case.model_copy(update={"seed": seed})
            for topic in () if given else self.topics:
                for level in self.levels:
                    # The persona is left out of the seed, so that personas are compared on the same state.
                    seed = derive_seed(self._experiment.seed, topic, level, repeat)
                    for persona in self.personas:
                        case = Case(topic=topic, level=level, persona=persona, seed=seed)
                        yield f"{topic}/{level}/{persona}/{repeat}", repeat, case

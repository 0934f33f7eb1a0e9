"""`--preset paper`: the experiment of KnowSim (Lee et al., 2026, arXiv 2608.17150)."""

from collections.abc import Iterator
from dataclasses import replace

from knowsim._learner.knowledge import USER_LEVELS
from knowsim._records import Store
from knowsim._runner.settings.jobs import RunSettings
from knowsim._suites.tutoring.suite import TutoringSuite
from knowsim._util.errors import InputError

_COLUMNS = ("published_calibration", "gain_steps", "load_ratio")
_PUBLISHED = {
    "levels": list(USER_LEVELS),
    "strategies": ["adaptive", "comprehensive", "socratic"],
    "turns": 15,
    "early_stop": False,
    "probe": False,
}
_OURS = ("personas", "rule", "graph", "language")


class PaperSuite(TutoringSuite):
    """A setting that is given wins over the paper's, and the run says so."""

    def __init__(self, given: RunSettings) -> None:
        if given.cases:
            raise InputError("The paper preset brings its own learners, so leave out `cases`.")
        if not given.topics:
            raise InputError(
                "The paper preset needs --topics: the data folder of github.com/yjo2lee/knowsim."
            )
        left_open = {name: value for name, value in _PUBLISHED.items() if getattr(given, name) in (None, [])}
        super().__init__(given.but(**left_open))
        for name, topic in self.cases.topics.items():
            self.cases.topics[name] = topic.model_copy(update={"misconceptions": ()})
        judged = [name for name in self.layout.bounds if name == "interaction_quality"]
        self.layout = replace(self.layout, headline=(*_COLUMNS, *judged))

    def __reduce__(self) -> tuple[type["PaperSuite"], tuple[RunSettings]]:
        return PaperSuite, (self.experiment,)

    def _cautions(self, store: Store) -> Iterator[str]:
        changed = [name for name, value in _PUBLISHED.items() if getattr(self.experiment, name) != value]
        if changed := changed + [name for name in _OURS if getattr(self.experiment, name)]:
            yield f"These settings are not the paper's: {', '.join(changed)}."
        if sampled := [topic.id for topic in self.cases.topics.values() if not topic.starting_states]:
            yield f"Topics with no published starting states got sampled ones, such as {sampled[0]}."
        if self.setup._analyst is None or self.setup._analyst.embedded:
            yield "This analyst writes no row for every unit, so its loads are not on the paper's scale."
        yield from super()._cautions(store)

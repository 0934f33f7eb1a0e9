"""A run with the embedded model as its user: small, and without what that model cannot measure."""

from collections.abc import Iterator

from knowsim._models.assistants import as_assistant
from knowsim._models.roles import load_role
from knowsim._records import Store
from knowsim._runner.settings.jobs import RunSettings
from knowsim._suites.tutoring.suite import TutoringSuite
from knowsim._util.prompts import render

_COMPARED = ["adaptive", "comprehensive"]
_TURNS_WHEN_COMPARING = 2


def is_embedded(given: object) -> bool:
    is_script = isinstance(given, str) and given.startswith("control:")
    return not is_script and load_role("local" if given is None else given).embedded


class FirstLookSuite(TutoringSuite):
    """Whatever is given wins."""

    def __init__(self, given: RunSettings) -> None:
        self._given, self._left_out, defaults = given, [], dict[str, object]()
        if not (given.assistants or given.strategies or given.system_prompt or given.names):
            # Unasked, the model writes on for minutes.
            defaults |= {"strategies": _COMPARED, "system_prompt": render("strategies/brief")}
            defaults |= {"turns": given.turns or _TURNS_WHEN_COMPARING}
        if not (given.judge or given.rubric or given.debate or given.aggregate):
            defaults["judge"] = ["none"]
            self._left_out.append("the judge (--judge SPEC)")
        if given.probe is None and all(
            is_embedded(as_assistant(one).model) for one in given.assistants or [None]
        ):
            defaults["probe"] = False
            self._left_out.append("the probe (--probe)")
        super().__init__(given.but(**defaults))

    def __reduce__(self) -> tuple[type["FirstLookSuite"], tuple[RunSettings]]:
        return FirstLookSuite, (self._given,)

    def _cautions(self, store: Store) -> Iterator[str]:
        yield from super()._cautions(store)
        if self._left_out:
            yield f"Left out, as the embedded model is no good at it: {' and '.join(self._left_out)}."

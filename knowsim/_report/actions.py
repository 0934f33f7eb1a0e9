"""What a page can ask the viewer to do. Each action is a checked form, and a call to the Workbench."""

import re
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from knowsim._errors import InputError
from knowsim._files import validate
from knowsim._grading.versions import exists
from knowsim._report.desk import Desk
from knowsim._rubrics import load_rubric, save_rubric
from knowsim._suites.judging.sources import usual_rubric


class _Action(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def run(self, desk: Desk) -> str:
        raise NotImplementedError


class _Grade(_Action):
    episode: str
    value: str | None
    criterion: str = ""
    note: str = ""

    def run(self, desk: Desk) -> str:
        desk.bench().grade(self.episode, self.value, criterion=self.criterion or None, note=self.note)
        return "Withdrawn." if self.value is None else "Saved."


class _Mark(_Action):
    episode: str
    criterion: str
    kind: str
    snippet: str
    function: str

    def run(self, desk: Desk) -> str:
        rubric = desk.bench().mark(self.episode, self.criterion, self.kind, self.snippet, self.function)
        return f"Kept as {self.kind} for {self.criterion}, in version {rubric['version']}."


class _Begin(_Action):
    def run(self, desk: Desk) -> str:
        """An exact copy has the same hash, so the run's scores count for it."""
        if exists(desk.rubric_file):
            raise InputError(f"{desk.rubric_file}: already exists.")
        with desk.snapshot.store() as store:
            save_rubric(load_rubric(usual_rubric(store)), desk.rubric_file)
        return f"Saved in {desk.rubric_file}."


class _Change(_Action):
    # The hash of the version that the person was looking at.
    seen: str
    reason: str = ""

    def current(self, desk: Desk) -> dict[str, Any]:
        rubric = desk.rubric()
        if rubric is None or rubric["hash"] != self.seen:
            raise InputError(f"{desk.rubric_file} has changed since this page was loaded. Reload it.")
        return rubric


class _Freeze(_Change):
    def run(self, desk: Desk) -> str:
        self.current(desk)
        return f"Version {desk.bench().freeze(self.reason)['version']} is frozen."


class _Edit(_Change):
    # The criterion's id before the change; none for a new one.
    was: str = ""
    remove: bool = False
    id: str
    description: str
    low: int
    high: int
    pass_mark: str = ""
    anchors: str = ""
    needs: str = "transcript"
    about: str = "conversation"
    cite: bool = False
    # Examples to remove, as "kind position".
    drop: list[str] = []

    def run(self, desk: Desk) -> str:
        before = self.current(desk)["criteria"]
        after = [one if one["id"] != self.was else self._changed(one) for one in before]
        after += [] if self.was else [self._changed({})]
        if after == before:
            raise InputError("Nothing has changed.")
        return f"Saved in version {desk.bench().edit(self.reason, filter(None, after))['version']}."

    def _changed(self, old: dict[str, Any]) -> dict[str, Any]:
        if self.remove:
            return {}
        examples = {
            kind: [one for place, one in enumerate(some) if f"{kind} {place}" not in self.drop]
            for kind, some in old.get("examples", {}).items()
        }
        mark = self.pass_mark.strip()
        return (
            old
            | self.model_dump(include={"id", "description", "needs", "about", "cite"})
            | {"scale": [self.low, self.high], "anchors": _anchors(self.anchors), "examples": examples}
            | {"pass_mark": int(mark) if re.fullmatch(r"-?[0-9]{1,9}", mark) else mark or None}
        )


def _anchors(text: str) -> dict[str, str]:
    anchors: dict[str, str] = {}
    for line in filter(str.strip, text.splitlines()):
        if not (found := re.fullmatch(r"\s*(-?[0-9]{1,9})\s*:\s*(.+)", line)):
            raise InputError(
                f"The anchor {line[:60]!r} should be a score, a colon, and what the score means."
            )
        if (score := str(int(found[1]))) in anchors:
            raise InputError(f"The score {score} has two anchors. Keep one.")
        anchors[score] = found[2]
    return anchors


class _Accept(_Action):
    suggestion: str
    reason: str

    def run(self, desk: Desk) -> str:
        return f"Saved in version {desk.bench().accept(self.suggestion, self.reason)['version']}."


class _Choose(_Action):
    judged_by: str

    def run(self, desk: Desk) -> str:
        desk.judged_by = self.judged_by or None
        return ""


class _Judge(_Action):
    kind: Literal["score", "fragments"] = "score"

    def run(self, desk: Desk) -> str:
        bench, how = desk.bench(), desk.judging | {"kind": self.kind, "progress": False}
        if self.kind == "fragments":
            how.pop("debate", None)

        def judge() -> dict[str, Any]:
            found = bench.judge(list(desk.judges), **how)
            desk.judged_by = None
            return found

        desk.start("Scoring the run", judge)
        return ""


class _Propose(_Action):
    goal: str = ""

    def run(self, desk: Desk) -> str:
        bench = desk.bench()
        desk.start("Proposing criteria", lambda: bench.propose(desk.writer, goal=self.goal))
        return ""


class _Suggest(_Action):
    def run(self, desk: Desk) -> str:
        bench = desk.bench()
        desk.start("Suggesting revisions", lambda: bench.suggest(desk.writer))
        return ""


ACTIONS: dict[str, type[_Action]] = {
    action.__name__.strip("_").lower(): action
    for action in (_Grade, _Mark, _Begin, _Freeze, _Edit, _Accept, _Choose, _Judge, _Propose, _Suggest)
}


def perform(desk: Desk, name: str, fields: Any) -> str:
    """Do it, and say what was done."""
    action = validate(ACTIONS[name], fields, "The form")
    with desk.editing:
        return action.run(desk)

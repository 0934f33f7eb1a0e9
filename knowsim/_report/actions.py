"""What a page can ask the viewer to do. Each action is a checked form, and a call to the Workbench."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from knowsim._grading.judging.sources import usual_rubric
from knowsim._grading.versions import exists
from knowsim._judges.rubrics import load_rubric, save_rubric
from knowsim._report.viewer_state import ViewerState
from knowsim._util.errors import InputError
from knowsim._util.files import validate


class _Action(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def run(self, viewer: ViewerState) -> str:
        raise NotImplementedError


class _Grade(_Action):
    episode: str
    value: str | None
    criterion: str = ""
    note: str = ""

    def run(self, viewer: ViewerState) -> str:
        viewer.bench().grade(self.episode, self.value, criterion=self.criterion or None, note=self.note)
        return "Withdrawn." if self.value is None else "Saved."


class _Mark(_Action):
    episode: str
    criterion: str
    kind: str
    snippet: str
    function: str

    def run(self, viewer: ViewerState) -> str:
        rubric = viewer.bench().mark(self.episode, self.criterion, self.kind, self.snippet, self.function)
        return f"Kept as {self.kind} for {self.criterion}, in version {rubric['version']}."


class _Begin(_Action):
    def run(self, viewer: ViewerState) -> str:
        """An exact copy has the same hash, so the run's scores count for it."""
        if exists(viewer.rubric_file):
            raise InputError(f"{viewer.rubric_file}: already exists.")
        with viewer.snapshot.store() as store:
            save_rubric(load_rubric(usual_rubric(store)), viewer.rubric_file)
        return f"Saved in {viewer.rubric_file}."


class _Change(_Action):
    # The hash of the version that the person was looking at.
    seen: str
    reason: str = ""

    def current(self, viewer: ViewerState) -> Mapping[str, Any]:
        rubric = viewer.rubric()
        if rubric is None or rubric["hash"] != self.seen:
            raise InputError(f"{viewer.rubric_file} has changed since this page was loaded. Reload it.")
        return rubric


class _Freeze(_Change):
    def run(self, viewer: ViewerState) -> str:
        self.current(viewer)
        return f"Version {viewer.bench().freeze(self.reason)['version']} is frozen."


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

    def run(self, viewer: ViewerState) -> str:
        before = self.current(viewer)["criteria"]
        after = [one if one["id"] != self.was else self._changed(one) for one in before]
        after += [] if self.was else [self._changed({})]
        if after == before:
            raise InputError("Nothing has changed.")
        return f"Saved in version {viewer.bench().edit(self.reason, filter(None, after))['version']}."

    def _changed(self, old: Mapping[str, Any]) -> dict[str, Any]:
        if self.remove:
            return {}
        examples = {
            kind: [one for place, one in enumerate(some) if f"{kind} {place}" not in self.drop]
            for kind, some in old.get("examples", {}).items()
        }
        mark = self.pass_mark.strip()
        return (
            dict(old)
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

    def run(self, viewer: ViewerState) -> str:
        return f"Saved in version {viewer.bench().accept(self.suggestion, self.reason)['version']}."


class _Choose(_Action):
    judged_by: str

    def run(self, viewer: ViewerState) -> str:
        viewer.judged_by = self.judged_by or None
        return ""


class _Judge(_Action):
    kind: Literal["score", "fragments"] = "score"

    def run(self, viewer: ViewerState) -> str:
        bench, how = viewer.bench(), viewer.judging | {"kind": self.kind, "progress": False}
        if self.kind == "fragments":
            how.pop("debate", None)

        def judge() -> dict[str, Any]:
            found = bench.judge(list(viewer.judges), **how)
            viewer.judged_by = None
            return found

        viewer.start("Scoring the run", judge)
        return ""


class _Propose(_Action):
    goal: str = ""

    def run(self, viewer: ViewerState) -> str:
        bench = viewer.bench()
        viewer.start("Proposing criteria", lambda: bench.propose(viewer.writer, goal=self.goal))
        return ""


class _Suggest(_Action):
    def run(self, viewer: ViewerState) -> str:
        bench = viewer.bench()
        viewer.start("Suggesting revisions", lambda: bench.suggest(viewer.writer))
        return ""


ACTIONS: dict[str, type[_Action]] = {
    action.__name__.strip("_").lower(): action
    for action in (_Grade, _Mark, _Begin, _Freeze, _Edit, _Accept, _Choose, _Judge, _Propose, _Suggest)
}


def perform(viewer: ViewerState, name: str, fields: Any) -> str:
    """Do it, and say what was done."""
    action = validate(ACTIONS[name], fields, "The form")
    with viewer.editing:
        return action.run(viewer)

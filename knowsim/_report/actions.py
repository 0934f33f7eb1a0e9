"""What a page can ask the viewer to do. Each action is a checked form, and a call to the Workbench."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from knowsim._grading.judging.sources import usual_rubric
from knowsim._grading.scores import has_hidden_state, scorable
from knowsim._grading.suggestions import Suggestion
from knowsim._grading.versions import Described, copy_scorable, revise
from knowsim._grading.workbench import changing
from knowsim._judges.rubrics import load_rubric
from knowsim._records import Store
from knowsim._report.viewer_state import Outcome, ViewerState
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
        if self.criterion:  # If it was removed meanwhile, "overall" would be read as the overall grade.
            load_rubric(viewer.rubric_file).criterion(self.criterion)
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
        with Store(viewer.run.folder) as store:
            source, hidden_state = load_rubric(usual_rubric(store)), has_hidden_state(store)
        if not (criteria := scorable(source, hidden_state)):
            raise InputError(
                f"No criterion of {source.name} can be scored on this run. Propose some instead."
            )
        copy_scorable(viewer.rubric_file, source, criteria)
        return f"Saved in {viewer.rubric_file}."


class _Change(_Action):
    # The hash of the version that the person was looking at.
    seen: str
    reason: str = ""

    def current(self, viewer: ViewerState) -> Described:
        rubric = viewer.rubric()
        if rubric is None or rubric["hash"] != self.seen:
            raise InputError(
                f"{viewer.rubric_file} has changed since this page was loaded. Look it over, then try again."
            )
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
        is_renamed = self.was not in ("", self.id) and not self.remove
        renamed = {self.was: self.id} if is_renamed else {}
        saved = revise(viewer.rubric_file, self.reason, filter(None, after), renamed)
        return f"Saved in version {saved.version}." + " Its grades follow the new name." * is_renamed

    def _changed(self, old: Mapping[str, Any]) -> Mapping[str, object]:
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


class _Dismiss(_Accept):
    reason: str = ""

    def run(self, viewer: ViewerState) -> str:
        viewer.bench().dismiss(self.suggestion)
        return "Dismissed."


class _Choose(_Action):
    judged_by: str

    def run(self, viewer: ViewerState) -> str:
        viewer.judged_by = self.judged_by or None
        return ""


class _Judge(_Action):
    kind: Literal["score", "fragments"] = "score"

    def run(self, viewer: ViewerState) -> str:
        bench, how = viewer.bench(), {**viewer.judging, "kind": self.kind, "progress": False}
        if self.kind == "fragments":
            how |= {"debate": None, "rounds": None}

        def judge() -> Outcome:
            found = bench.judge(list(viewer.judges), **how)
            if self.kind == "score" and found["scored"]:
                viewer.judged_by = found["judge"]
            return {"judged": found, "problem": found["problem"], "warnings": found["warnings"]}

        if self.kind == "fragments":
            viewer.start("Labelling fragments", judge, "/clusters")
        else:
            viewer.start("Scoring the run", judge)
        return ""


class _Stop(_Action):
    def run(self, viewer: ViewerState) -> str:
        if viewer.task and viewer.working:
            viewer.task.watcher.stop(
                "You stopped it. What was done is kept, and the same button goes on from there."
            )
        return ""


class _Propose(_Action):
    goal: str = ""

    def run(self, viewer: ViewerState) -> str:
        def propose() -> Outcome:
            found = viewer.bench().propose(viewer.writer, goal=self.goal)
            return {"done": "A first draft is below." if found["created"] else _offered(found["suggestions"])}

        viewer.start("Proposing criteria", propose, "/rubric")
        return ""


class _Suggest(_Action):
    def run(self, viewer: ViewerState) -> str:
        def suggest() -> Outcome:
            found = viewer.bench(viewer.scorer(viewer.scorers())).suggest(viewer.writer)
            failures = [f"No suggestion for {name}: {why}" for name, why in found["failed"].items()]
            if failures and not found["suggestions"]:
                return {"problem": " ".join(failures)}
            return {"done": _offered(found["suggestions"]), "warnings": failures}

        viewer.start("Suggesting revisions", suggest, "/rubric")
        return ""


def _offered(suggestions: Sequence[Suggestion]) -> str:
    if not suggestions:
        return "The model had nothing new to suggest. Notes on your grades give it more to go on."
    return f"The model made {len(suggestions)} suggestion{'s' * (len(suggestions) > 1)}."


ACTIONS: dict[str, type[_Action]] = {
    action.__name__.strip("_").lower(): action
    for group in (
        (_Grade, _Mark, _Begin, _Freeze, _Edit, _Accept, _Dismiss),
        (_Choose, _Judge, _Stop, _Propose, _Suggest),
    )
    for action in group
}


def perform(viewer: ViewerState, name: str, fields: Any) -> str:
    """Do it, and say what was done."""
    action = validate(ACTIONS[name], fields, "The form")
    with changing:
        if viewer.task and not viewer.working and name not in ("grade", "stop"):
            viewer.task = None  # Its outcome may no longer hold.
        return action.run(viewer)

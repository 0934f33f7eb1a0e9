"""What the workbench's pages show. The rubric loop itself is the Workbench's."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode

from flask import Flask, request

from knowsim._grading.grades import is_held_out
from knowsim._judges.material import material_of
from knowsim._records import Episode
from knowsim._report.actions import ACTIONS, perform
from knowsim._report.conversation import turns_of
from knowsim._report.judging import fragment_clusters
from knowsim._report.viewer_state import ViewerState
from knowsim._util.errors import InputError

Data = dict[str, Any]
# Skipped episodes travel in the address, which has to stay short.
_MOST_SEEN = 100


def grade_view(viewer: ViewerState, asked: str | None, seen: Sequence[str]) -> Data:
    """The person sees neither the assistant's name nor the judge's scores."""
    bench = viewer.bench()
    grades = bench.grades()
    graded = {one["episode"] for one in grades}
    skipped = [name for name in seen if name not in graded][-_MOST_SEEN:]
    if asked:
        item: Data | None = bench.episode(asked)
    else:
        item = next((one for one in bench.next(len(skipped) + 1) if one["episode"] not in skipped), None)
    heads = {head.id for head in viewer.snapshot.heads() if head.status == "complete"}
    view = {"rubric": bench.rubric(), "item": item, "graded": len(graded), "total": len(heads)}
    if item is None:
        return view
    name = item["episode"]
    if name not in heads:
        raise InputError(f"The episode {name!r} failed, so it cannot be graded.")
    material = material_of(viewer.run.episode(name))
    return view | {
        "question": material["question"]
        * all(material["question"] not in m["content"] for m in item["messages"]),
        "reference": material["reference"],
        "turns": turns_of(Episode(id=name, messages=item["messages"])),
        "given": {one["criterion"] or "": one for one in grades if one["episode"] == name},
        "here": "/grade?" + urlencode({"id": name, "seen": skipped}, doseq=True),
        "onward": "/grade?" + urlencode({"seen": [*skipped, name]}, doseq=True),
    }


def clusters_view(viewer: ViewerState) -> Data:
    with viewer.snapshot.store() as store:
        judgings = fragment_clusters(store)
    held_out = {head.id for head in viewer.snapshot.heads() if is_held_out(head)}
    return {"rubric": viewer.rubric(), "judgings": judgings, "held_out": held_out}


def alignment_view(viewer: ViewerState) -> Data:
    bench, scorers = viewer.bench(), viewer.scorers()
    rubric = bench.rubric()
    view = {"rubric": rubric, "scorers": scorers, "graded": bool(bench.grades())}
    if not rubric:
        return view
    ready = bool(scorers and view["graded"])
    return view | {
        "check": bench.check() if ready else None,
        "disagreements": bench.disagreements() if ready else [],
        "moved": _if_any(bench.moved) if scorers else None,
    }


def rubric_view(viewer: ViewerState, old: int | None, new: int | None) -> Data:
    bench = viewer.bench()
    if not (rubric := bench.rubric()):
        return {"rubric": None}
    history = bench.history()
    return {
        "rubric": rubric,
        "history": history,
        "diff": bench.diff(old, new) if len(history) > 1 else None,
        "suggestions": bench.suggestions(),
    }


def _if_any(read: Callable[[], Data]) -> Data | None:
    try:
        return read()
    except InputError:  # No earlier version was scored.
        return None


def add_workbench(app: Flask, viewer: ViewerState, show: Callable[..., str]) -> None:
    @app.get("/grade")
    def grade() -> str:
        return show(
            "grade", "grade.js", **grade_view(viewer, request.args.get("id"), request.args.getlist("seen"))
        )

    @app.get("/clusters")
    def clusters() -> str:
        return show("clusters", **clusters_view(viewer))

    @app.get("/alignment")
    def alignment() -> str:
        return show("alignment", version=viewer.version(), **alignment_view(viewer))

    @app.get("/rubric")
    def rubric() -> str:
        return show(
            "rubric",
            **rubric_view(viewer, request.args.get("old", type=int), request.args.get("new", type=int)),
        )

    @app.post(f"/do/<any({','.join(ACTIONS)}):action>")
    def act(action: str) -> dict[str, Any]:
        try:
            fields = request.get_json()
        except RecursionError:
            raise InputError("The request is nested too deeply.") from None
        return {"message": perform(viewer, action, fields)}

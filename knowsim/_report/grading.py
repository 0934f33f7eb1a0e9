"""The workbench's pages and routes. The rubric loop itself is the Workbench's."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import TypedDict
from urllib.parse import urlencode

from flask import Flask, request

from knowsim._grading.checking import Disagreement, why_no_disagreement
from knowsim._grading.grades import GradeRecord, is_held_out
from knowsim._grading.judging.kept_rubrics import known_rubrics
from knowsim._grading.scores import Moved, has_hidden_state, labels_fragments
from knowsim._grading.workbench import Check, ToGrade
from knowsim._judges.clusters import Cluster, function_label
from knowsim._judges.material import material_of
from knowsim._records import Episode, Store
from knowsim._report.actions import ACTIONS, perform
from knowsim._report.conversation import turns_of
from knowsim._report.names import subject_of
from knowsim._report.viewer_state import ViewerState
from knowsim._util.errors import InputError
from knowsim._util.files import check_version

# The conversations seen so far travel in the address, which has to stay short.
_MOST_SKIPPED, _MOST_STEPS_BACK = 100, 20
_GRADES_A_PAGE = 100


class _Sheet(TypedDict):
    """One conversation to grade."""

    item: ToGrade
    question: str
    reference: str
    turns: Sequence[object]
    # By criterion, which is empty for the overall grade.
    given: dict[str, GradeRecord]
    here: str
    onward: str
    back: str | None


class _Listed(TypedDict):
    grade: GradeRecord
    value: str
    opening: str
    held_out: bool
    replaced: bool
    under: str


class _Labelling(TypedDict):
    judge: str
    under: str
    clusters: list[Cluster]


class _Compared(TypedDict):
    check: Check
    disagreements: list[Disagreement]
    why_none: str


class _Progress(TypedDict):
    working: bool
    done: int
    total: int
    words: str


def add_workbench(app: Flask, viewer: ViewerState, show: Callable[..., str]) -> None:
    def bench_page(template: str, *scripts: str, **context: object) -> str:
        with Store(viewer.run.folder) as store:
            shared = {"hidden_state": has_hidden_state(store), "progress": _progress(viewer)}
        return show(template, "bench.js", *scripts, styles=["bench.css"], **shared, **context)

    @app.get("/grade")
    def grade() -> str:
        grades = viewer.bench().grades()
        complete = {head.id for head in viewer.snapshot.heads() if head.status == "complete"}
        sheet = _sheet(viewer, grades, complete, request.args.get("id"), request.args.getlist("seen"))
        counts = {"graded": len({one["episode"] for one in grades}), "total": len(complete)}
        return bench_page("grade", "grade.js", rubric=viewer.rubric(), sheet=sheet, **counts)

    @app.get("/grades")
    def grades() -> str:
        found, criteria, values = _find_grades(viewer, request.args)
        pages = max(1, -(-len(found) // _GRADES_A_PAGE))
        page = min(pages, max(1, request.args.get("page", 1, type=int)))
        rows = found[(page - 1) * _GRADES_A_PAGE : page * _GRADES_A_PAGE]
        choices = {"criteria": criteria, "values": values, "asked": request.args.to_dict()}
        return bench_page("grades", rows=rows, count=len(found), number=page, pages=pages, **choices)

    @app.get("/clusters")
    def clusters() -> str:
        return bench_page("clusters", rubric=viewer.rubric(), judgings=_labellings(viewer))

    @app.get("/alignment")
    def alignment() -> str:
        scorers = viewer.scorers()
        judge = viewer.scorer(scorers)
        bench, moved = viewer.bench(judge), None
        graded = bool(bench.grades())
        if judge:
            with suppress(InputError):  # No earlier version was scored.
                moved = _for_tuning(bench.moved())
        return bench_page(
            "alignment",
            rubric=bench.rubric(),
            scorers=scorers,
            judge=judge,
            by_fragments=labels_fragments(judge or ""),
            graded=graded,
            compared=_compared(viewer, judge) if judge and graded else None,
            moved=moved,
        )

    @app.get("/rubric")
    def rubric() -> str:
        bench = viewer.bench()
        if not (current := bench.rubric()):
            return bench_page("rubric", rubric=None)
        history, versions = bench.history(), (request.args.get(side, type=int) for side in ("old", "new"))
        return bench_page(
            "rubric",
            rubric=current,
            history=history,
            diff=bench.diff(*versions) if len(history) > 1 else None,
            suggestions=bench.suggestions(),
            dismissed=bench.suggestions(dismissed=True),
        )

    @app.get("/task")
    def task() -> Mapping[str, object]:
        return _progress(viewer)

    @app.post(f"/do/<any({','.join(ACTIONS)}):action>")
    def act(action: str) -> dict[str, str]:
        try:
            fields = request.get_json()
        except RecursionError:
            raise InputError("The request is nested too deeply.") from None
        return {"message": perform(viewer, action, fields)}


def _progress(viewer: ViewerState) -> _Progress:
    if viewer.task is None or not viewer.working:
        return _Progress(working=False, done=0, total=0, words="")
    watcher = viewer.task.watcher
    queue = watcher.queue
    done, total = (queue.done + queue.failed, queue.total) if queue else (0, 0)
    parts = [f"{done:,} of {total:,} conversations"] * bool(total)
    parts += [f"{queue.failed:,} failed"] if queue and queue.failed else []
    words = ", ".join([*parts, watcher.cost_in_words()])
    stopping = " Stopping once the calls in flight return." * bool(watcher.stopped)
    return _Progress(working=True, done=done, total=total, words=f"{words}.{stopping}")


def _sheet(
    viewer: ViewerState,
    grades: list[GradeRecord],
    complete: Collection[str],
    asked: str | None,
    seen: list[str],
) -> _Sheet | None:
    """The person sees neither the assistant's name nor the judge's scores."""
    graded = {one["episode"] for one in grades}
    skipped = [name for name in seen if name not in graded][-_MOST_SKIPPED:]
    seen = [name for name in seen if name in skipped or name in seen[-_MOST_STEPS_BACK:]]
    if asked:
        item: ToGrade | None = viewer.bench().episode(asked)
    else:
        queue = viewer.bench(viewer.scorer(viewer.scorers())).next(len(skipped) + 1)
        item = next((one for one in queue if one["episode"] not in skipped), None)
    if item is None:
        return None
    name = item["episode"]
    if name not in complete:
        raise InputError(f"The episode {name!r} failed, so it cannot be graded.")
    material = material_of(viewer.run.episode(name))
    is_said = any(material["question"] in one["content"] for one in item["messages"])

    def address(**query: str | list[str]) -> str:
        return "/grade?" + urlencode(query, doseq=True)

    return _Sheet(
        item=item,
        question="" if is_said else material["question"],
        reference=material["reference"],
        turns=turns_of(Episode(id=name, messages=item["messages"])),
        given={one["criterion"] or "": one for one in grades if one["episode"] == name},
        here=address(id=name, seen=seen),
        onward=address(seen=[*seen, name]),
        back=address(id=seen[-1], seen=seen[:-1]) if seen else None,
    )


def _find_grades(viewer: ViewerState, asked: Mapping[str, str]) -> tuple[list[_Listed], list[str], list[str]]:
    """The grades that match, newest first, and the criteria and values that there are to choose from."""
    terms, name_of = asked.get("q", "").casefold().split(), viewer.snapshot.version_names()
    history = viewer.bench().grades(superseded=True)[::-1]
    with Store(viewer.run.folder) as store:
        episodes = {name: store.episode(name) for name in {one["episode"] for one in history}}
        rubrics = known_rubrics(store)
    found: list[_Listed] = []
    latest: dict[tuple[str, str | None], GradeRecord] = {}
    for one in history:
        replaced = latest.setdefault((one["episode"], one["criterion"]), one) is not one
        episode = episodes[one["episode"]] or Episode(id=one["episode"])
        said = [message["content"] for message in episode.messages]
        text = "\n".join(
            [one["note"], episode.id, one["criterion"] or "", _value(one), subject_of(episode), *said]
        ).casefold()
        if (
            (asked.get("all") or not (replaced or one["value"] is None))
            and asked.get("criterion", "") in ("", _about(one))
            and asked.get("value", "") in ("", _value(one))
            and all(term in text for term in terms)
        ):
            seen = rubrics.get(one["rubric_hash"] or "")
            version = f"version {one['rubric_version']}" * bool(one["rubric_version"])
            found.append(
                _Listed(
                    grade=one,
                    value=_value(one),
                    opening=subject_of(episode),
                    held_out=is_held_out(episode),
                    replaced=replaced,
                    under=name_of(seen.name, seen.version, seen.hash) if seen else version,
                )
            )
    return (
        found,
        sorted(set(map(_about, history))),
        sorted(set(map(_value, history)), key=lambda v: (len(v), v)),
    )


def _about(grade: GradeRecord) -> str:
    """No criterion's name has brackets."""
    return grade["criterion"] or "(overall)"


def _value(grade: GradeRecord) -> str:
    value = grade["value"]
    return "withdrawn" if value is None else value if isinstance(value, str) else f"{value:g}"


def _compared(viewer: ViewerState, judge: str) -> _Compared:
    bench = viewer.bench(judge)
    check = bench.check()
    why_none = why_no_disagreement(check["tuning_compared"])
    return _Compared(check=check, disagreements=bench.disagreements(), why_none=why_none)


def _for_tuning(moved: Moved) -> Moved:
    return moved | {"episodes": [one for one in moved["episodes"] if not one["held_out"]]}


def _labellings(viewer: ViewerState) -> list[_Labelling]:
    """The newest first, with nothing of the held-out conversations."""
    tuning, name_of = (
        {head.id for head in viewer.snapshot.heads() if not is_held_out(head)},
        viewer.snapshot.version_names(),
    )
    found = []
    with Store(viewer.run.folder) as store:
        rubrics = known_rubrics(store)
        for one in reversed(store.documents("fragment_clusters").values()):
            check_version(one, 1, f"{store.path}, the clusters of fragments")
            rubric = rubrics.get(one["rubric_hash"])
            under = name_of(rubric.name, rubric.version, rubric.hash) if rubric else one["rubric_hash"]
            found.append(
                _Labelling(judge=one["judge"], under=under, clusters=_within(one["clusters"], tuning))
            )
    return found


def _within(clusters: list[Cluster], episodes: Collection[str]) -> list[Cluster]:
    """Counted, named and ordered by these episodes' fragments alone."""
    kept, groups = [], dict[tuple[str, str], str]()
    for cluster in clusters:
        if fragments := [one for one in cluster["fragments"] if one["episode"] in episodes]:
            labels, ratings = (
                Counter(map(function_label, fragments)),
                Counter(one["rating"] for one in fragments),
            )
            name = cluster["name"] if cluster["name"] == "(unclustered)" else labels.most_common(1)[0][0]
            group = groups.setdefault((cluster["criterion"], cluster["group"]), name)
            kept.append(
                Cluster(
                    criterion=cluster["criterion"],
                    name=name,
                    group=group,
                    positive=ratings["positive"],
                    negative=ratings["negative"],
                    fragments=fragments,
                )
            )
    return sorted(kept, key=lambda one: (one["name"] == "(unclustered)", -len(one["fragments"])))

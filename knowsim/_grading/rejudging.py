"""Score a run under one version of a rubric, beside its scores under the one before."""

from typing import Any

from knowsim._grading.judging import ajudge_run
from knowsim._grading.scores import Scored, earlier_rubric, score_summary, what_moved
from knowsim._grading.versions import stamp
from knowsim._judges.rubrics import Rubric
from knowsim._records import Store
from knowsim._runner import Run


async def judge_under(run: Run, rubric: Rubric, judge: Any, **options: Any) -> dict[str, Any]:
    summary = (await ajudge_run(run, judge, rubric=rubric, **options)).summary()
    if summary.get("dry_run"):
        return summary
    name, warnings = summary["judge"], list(summary.get("warnings", ()))
    with Store(run.folder) as store:
        scored = Scored.read(store)
        old = earlier_rubric(store, scored, rubric, name)
        others = [one for one in scored.judges() if earlier_rubric(store, scored, rubric, one)]
    verdicts = scored.passes.get((name, rubric.hash), {})
    if others and not old:
        warnings.append(
            f"Earlier versions were scored by {', '.join(others)}, so nothing is compared with them."
        )
    errors = [one.error for one in verdicts.values() if one.error]
    failed = f"The judge failed on {len(errors)} episodes: {errors[0].rstrip('.')}." if errors else None
    return {
        "judge": name,
        "rubric": stamp(rubric),
        "criteria": score_summary(scored, verdicts, rubric),
        "moved": what_moved(scored, old, rubric, name) if old and verdicts else None,
        "warnings": warnings,
        "problem": summary["stopped"] or failed,
        "calls": summary["calls"],
        "cost": summary["cost"],
    }

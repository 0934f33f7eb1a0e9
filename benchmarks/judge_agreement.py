"""Measure a judge against people's labels, alone and in debate, beside baselines that use no model.

    python benchmarks/judge_agreement.py DATA --judge local --out runs/agreement

DATA holds curate/human_baseline_eval_comparisons.xlsx, mrbench/MRBench_V2.json and halie/. The same command
resumes. The debate's first member has no persona, so its independent first vote is the judge alone.
"""

import argparse
import json
import re
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from knowsim import judges
from knowsim._cli.output import print_table
from knowsim._grading.judging.scoring import ImportSuite
from knowsim._grading.judging.sources import import_logs, sample
from knowsim._judges.rubrics import Rubric, load_rubric
from knowsim._models import ModelError
from knowsim._records import Episode
from knowsim._runner import Settings, run_suite
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed
from knowsim._util.stats import agreement, auc, pearson
from knowsim._util.sync import run_sync
from knowsim._util.text import coverage

CUES = re.compile(r"\b(but|however|not|mistake|error|incorrect|check|again|actually|almost|remember)\b", re.I)


def reply_lengths(episode: Episode) -> list[int]:
    return [len(message["content"]) for message in episode.messages if message["role"] == "assistant"]


def last_reply(episode: Episode) -> str:
    return episode.messages[-1]["content"]


def both_raters(labels: dict) -> bool | None:
    """Pass or fail, where the two people agree."""
    return {(0, 0): False, (2, 2): True}.get((labels["human_1_eval_rating"], labels["human_2_eval_rating"]))


@dataclass
class LabelledSet:
    file: str
    rubric: str
    size: int | None
    truth: Callable[[dict], bool | float | None]
    baselines: dict[str, Callable[[Episode], float]]
    graded: bool = False
    tuned: bool = True


SETS = {
    "curate": LabelledSet(
        "curate/human_baseline_eval_comparisons.xlsx",
        "constraint",
        None,
        both_raters,
        {"words of the constraint": lambda one: coverage(one.messages[0]["content"], last_reply(one))},
        tuned=False,
    ),
    "mrbench": LabelledSet(
        "mrbench/MRBench_V2.json",
        "mistake-identification",
        160,
        lambda labels: labels["mistake_identification"] == "Yes",
        {
            "longer reply": lambda one: len(last_reply(one)),
            "cue words": lambda one: len(CUES.findall(last_reply(one))),
        },
    ),
    "halie": LabelledSet(
        "halie",
        "iqa",
        70,
        lambda labels: labels.get("helpfulness"),
        {
            "the person's accuracy": lambda one: one.details["extra"]["accuracy"],
            "shorter replies": lambda one: -fmean(reply_lengths(one)),
        },
        graded=True,
    ),
}


def kept_for_tuning(episode: Episode) -> bool:
    """The embedded judge's questions were chosen on this fifth of the problems, so it is never measured."""
    source = episode.details["source"]
    return derive_seed("tuning", episode.id if source == "halie" else episode.cluster) % 5 == 0


def measure(name: str, labelled: LabelledSet, arguments: argparse.Namespace) -> tuple[list[dict], bool]:
    criterion = load_rubric(labelled.rubric).criteria[0]
    rubric = Rubric(name=criterion.id, criteria=(criterion,))
    usable = [
        (one.id, one)
        for one in import_logs([arguments.data / labelled.file])[0]
        if one.messages and not (labelled.tuned and kept_for_tuning(one))
    ]
    episodes = sample(usable, arguments.limit or labelled.size, arguments.seed)
    members = [judges.Member(arguments.judge, name="alone"), judges.Member(arguments.judge, persona="critic")]
    judge = (
        judges.single(members[0], rubric=rubric) if arguments.alone else judges.debate(members, rubric=rubric)
    )
    options = Settings(out=arguments.out / (name + "-alone" * arguments.alone), max_calls=arguments.max_calls)
    run = run_sync(run_suite(ImportSuite(episodes, judge), options))
    wanted = {one.id for one in episodes}
    judged = [one for one in run.episodes() if one.id in wanted and one.verdicts]
    final = [one.metrics[criterion.id] for one in judged]
    debates = [one.verdicts[0].details["debate"] for one in judged if not arguments.alone]
    first = [debate["first_votes"][criterion.id].get("alone") for debate in debates]
    columns = {"alone": final} if arguments.alone else {"alone": first, "in debate": final}
    truth, clusters = (
        [labelled.truth(one.details["labels"]) for one in judged],
        [one.cluster for one in judged],
    )
    baselines = {label: list(map(score, judged)) for label, score in labelled.baselines.items()}
    rows = []
    for label, scores in (columns | baselines).items():
        found = (pearson if labelled.graded else auc)(scores, truth, clusters)
        row = {"set": name, "scorer": label, "n": found.n, "measure": "Pearson" if labelled.graded else "AUC"}
        row["value"] = asdict(found)
        if label in columns and not labelled.graded:
            passes = [None if score is None else criterion.passes(score) for score in scores]
            row["kappa"] = agreement(passes, truth).kappa.mean
        if label == "in debate":
            row["discussed"] = sum(len(debate["rounds"]) > 1 for debate in debates)
        rows.append(row)
    return rows, len(judged) == len(episodes) and not any(one.needs_retry for one in judged)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--judge", default="local", metavar="SPEC")
    parser.add_argument("--out", type=Path, default=Path("runs/agreement"))
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    parser.add_argument("--limit", type=int, help="the size of each sample (default: all, 160 and 70)")
    parser.add_argument("--alone", action="store_true", help="leave out the debate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--max-calls", type=int, help="for each set")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    try:
        results = [measure(name, SETS[name], arguments) for name in arguments.sets]
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on.", file=sys.stderr)
        return 1
    except (InputError, ModelError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    rows = [row for found, _ in results for row in found]
    if arguments.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(f"{arguments.judge} against people (95% intervals)", rows)
    if all(finished for _, finished in results):
        return 0
    print("error: not every row was judged. Run the same command to go on.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())

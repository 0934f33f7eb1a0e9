"""The episodes to judge."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from knowsim._grading.judging.kept_rubrics import rubric_behind
from knowsim._judges.rubrics import Rubric
from knowsim._records import Episode, Store
from knowsim._records.store import FILE_NAME
from knowsim._records.transcripts import Transcript
from knowsim._records.transcripts.reading import read_log
from knowsim._util.errors import InputError
from knowsim._util.files.reading import Columns, Reading
from knowsim._util.files.rows import Spellings
from knowsim._util.hashing import digest

T = TypeVar("T")
SUITE = "judge"


def refuse_naming(path: object, format: str | None, columns: Columns) -> None:
    if format or columns:
        raise InputError(
            f"{path}: this is a saved run. --format and --columns describe a file of transcripts."
        )


def is_run(path: str | os.PathLike[str]) -> bool:
    found = Path(path).expanduser()
    return found.name == FILE_NAME or (found / FILE_NAME).is_file()


def episode_of(transcript: Transcript) -> Episode:
    """People's labels are kept in `details["labels"]`, which no judge reads."""
    opening = [m["content"] for m in transcript.messages if m["role"] == "user"][:1]
    shares_problem = transcript.cluster != transcript.id
    problem = transcript.cluster if shares_problem or not opening else digest(opening)
    return Episode(
        id=transcript.id,
        suite=SUITE,
        assistant=transcript.assistant or "assistant",
        case=problem,
        cluster=problem,
        messages=[{"role": m["role"], "content": m["content"]} for m in transcript.messages],
        details={
            name: getattr(transcript, name) for name in ("source", "question", "reference", "labels", "extra")
        },
    )


def import_logs(
    paths: Sequence[str | os.PathLike[str]], format: str | None = None, columns: Columns = None
) -> tuple[list[Episode], list[Reading]]:
    """The transcripts in the files. A file that names no assistant lends its own name."""
    stems = Counter(Path(path).stem for path in paths)
    files = {str(path) if stems[Path(path).stem] > 1 else Path(path).stem: path for path in paths}
    if len({Path(path).expanduser().resolve() for path in paths}) < len(paths):
        raise InputError("The same file of transcripts is given twice.")
    logs = {name: read_log(path, format, columns) for name, path in files.items()}
    read = [(name, one) for name, (transcripts, _) in logs.items() for one in transcripts]
    clashes = len({one.id for _, one in read}) < len(read)
    seen: Counter[tuple[str, str]] = Counter()
    episodes, cluster = [], Spellings()
    for name, transcript in read:
        episode = episode_of(replace(transcript, assistant=transcript.assistant or name))
        if transcript.cluster != transcript.id:
            episode.case = episode.cluster = cluster(transcript.cluster)
        if clashes:
            episode.id = f"{name}/{episode.id}"
        # An assistant has one episode a case, so that comparisons pair up.
        seen[key := (episode.assistant, episode.case)] += 1
        episode.case += f"~{seen[key]}" * (seen[key] > 1)
        episodes.append(episode)
    return episodes, [reading.announced() for _, reading in logs.values()]


def sample(items: Iterable[tuple[str, T]], limit: int | None, seed: int) -> list[T]:
    """A seeded sample of named items, in their order. A larger limit holds the smaller one's sample."""
    named = list(items)
    if limit is not None and limit < 1:
        raise InputError(f"limit must be at least 1, not {limit}.")
    chosen = set(sorted((name for name, _ in named), key=lambda name: digest([seed, name]))[:limit])
    return [item for name, item in named if name in chosen]


def usual_rubric(store: Store) -> Rubric | str:
    """The rubric that a run was first judged on, or else its suite's."""
    for episode in store.episodes():
        if episode.verdicts:
            if found := rubric_behind(store, episode.verdicts[0]):
                return found
            break
    return {"curate": "constraint", "iqa": "iqa"}.get(
        store.get("protocol", "run", {}).get("suite"), "calibration"
    )

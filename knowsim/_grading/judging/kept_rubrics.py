"""The rubric versions that a run keeps, and names that tell a version from its drafts."""

from functools import cache

from knowsim._judges.rubrics import Rubric, builtin_rubrics, load_rubric
from knowsim._judges.rubrics.storage import parse_rubric, rubric_document
from knowsim._records import Store, Verdict


def keep_rubric(store: Store, rubric: Rubric) -> None:
    """So that scores and grades can be read after the file has changed."""
    kept = store.get("rubric", rubric.hash)
    if not kept or (rubric.frozen and not kept.get("frozen_hash")):
        store.put("rubric", rubric.hash, rubric_document(rubric))


def kept_rubrics(store: Store) -> dict[str, Rubric]:
    return {name: parse_rubric(one, str(store.path)) for name, one in store.documents("rubric").items()}


def known_rubrics(store: Store) -> dict[str, Rubric]:
    """By hash: those that the run keeps, and every version of the built-in ones."""
    return _built_in() | kept_rubrics(store)


def rubric_behind(store: Store, verdict: Verdict) -> Rubric | None:
    """The version that a verdict was given under, if the run or this release has it."""
    kept = store.get("rubric", verdict.rubric_hash)
    return parse_rubric(kept, str(store.path)) if kept else _built_in().get(verdict.rubric_hash)


@cache
def _built_in() -> dict[str, Rubric]:
    return {one.hash: one for name in builtin_rubrics() for one in versions_of(load_rubric(name))}


class VersionNames:
    """A draft has the number of the version that it becomes, so the number alone can mislead."""

    def __init__(self, store: Store, current: Rubric | None = None) -> None:
        known = [*kept_rubrics(store).values(), *filter(None, [current])]
        self._current = current and current.hash
        self._frozen: dict[tuple[str, int], set[str]] = {}
        self._drafts: dict[tuple[str, int], list[str]] = {}
        # Each change to a draft adds a reason.
        for rubric in sorted(known, key=lambda one: len(one.reasons)):
            for one in (*rubric.history, rubric):
                if one.frozen_hash:
                    self._frozen.setdefault((rubric.name, one.version), set()).add(one.frozen_hash)
            if rubric.hash not in (drafts := self._drafts.setdefault((rubric.name, rubric.version), [])):
                drafts.append(rubric.hash)

    def __call__(self, name: str, version: int, rubric_hash: str) -> str:
        return f"{name} version {version}{self.draft(name, version, rubric_hash)}"

    def draft(self, name: str, version: int, rubric_hash: str) -> str:
        """What to say after the number: nothing, unless another rubric has the same one."""
        frozen, drafts = self._frozen.get((name, version), set()), self._drafts.get((name, version), [])
        if rubric_hash in _built_in():  # A copy made by 0.1.0 has its name.
            return ", built in" * bool(frozen - {rubric_hash})
        if rubric_hash in frozen or frozen | set(drafts) <= {rubric_hash}:
            return ""
        replaced = frozen or (self._current in drafts and self._current != rubric_hash)
        number = f" {drafts.index(rubric_hash) + 1}" if rubric_hash in drafts else ""
        return f", {'superseded ' * bool(replaced)}draft{number}"


def versions_of(rubric: Rubric) -> list[Rubric]:
    """Oldest first."""
    return [rubric.at(one.version) for one in (*rubric.history, rubric)]

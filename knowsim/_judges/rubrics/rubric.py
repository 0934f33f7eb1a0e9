"""What a judge is asked, as immutable versions with content hashes."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from knowsim._util.errors import InputError, unknown_name
from knowsim._util.hashing import digest

FORMAT_VERSION = 1
MAX_SCALE_STEPS = 100


def _tidy(text: str) -> str:
    """Wrapping a line differently changes neither the hash nor the judge's prompt."""
    if not text.strip():
        raise ValueError("should not be empty")
    return " ".join(unicodedata.normalize("NFC", text).split())


def _identifier(text: str) -> str:
    if not (text[:1].isalpha() and text.replace("_", "").replace("-", "").isalnum() and len(text) <= 60):
        raise ValueError(
            f"{text[:60]!r} should be a short name of letters, digits, _ and -, such as 'is_clear'"
        )
    return text


Text = Annotated[str, AfterValidator(_tidy)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Example(_Part):
    """A piece of a reply, with a label for what it does."""

    function: Text
    snippet: Text


class Examples(_Part):
    """Fragments that count for a criterion, against it, or not at all."""

    positive: tuple[Example, ...] = ()
    negative: tuple[Example, ...] = ()
    excluded: tuple[Example, ...] = ()


class Criterion(_Part):
    """One question about a conversation. Higher is better, and a scale of (0, 1) is fail or pass."""

    id: Annotated[str, AfterValidator(_identifier)]
    description: Text
    scale: tuple[int, int] = (1, 5)
    anchors: dict[int, Text] = {}
    # The lowest passing score. By default, the first one above the middle of the scale.
    pass_mark: int | None = None
    needs: Literal["transcript", "trajectory"] = "transcript"
    # Whether a score must come with a turn and a quote that occurs there.
    cite: bool = False
    about: Literal["conversation", "last_reply"] = "conversation"
    examples: Examples = Examples()

    @model_validator(mode="after")
    def _on_the_scale(self) -> Self:
        low, high = self.scale
        if not 0 < high - low <= MAX_SCALE_STEPS:
            raise ValueError(
                f"scale should be [low, high], 1 to {MAX_SCALE_STEPS} apart, not [{low}, {high}]"
            )
        for anchor in self.anchors:
            if not low <= anchor <= high:
                raise ValueError(f"the anchor {anchor} is off the scale of {low} to {high}")
        if self.pass_mark is not None and not low < self.pass_mark <= high:
            raise ValueError(f"pass_mark should be from {low + 1} to {high}, not {self.pass_mark}")
        # The hash ignores their order, so prompts must too.
        object.__setattr__(self, "anchors", dict(sorted(self.anchors.items())))
        return self

    @property
    def binary(self) -> bool:
        return self.scale == (0, 1)

    @property
    def lowest_pass(self) -> int:
        return sum(self.scale) // 2 + 1 if self.pass_mark is None else self.pass_mark

    def passes(self, score: float) -> bool:
        """A mean of several scores passes if it is nearer to the pass mark than to the score below."""
        return score > self.lowest_pass - 0.5

    def written(self) -> dict[str, Any]:
        """As JSON without defaults, so that a field added in a later release changes no hash."""
        return self.model_dump(mode="json", exclude_defaults=True)


class Version(_Part):
    """One version's criteria, why they changed, and the hash that they had when frozen."""

    version: int = Field(1, ge=1)
    criteria: tuple[Criterion, ...] = Field(min_length=1, max_length=100)
    reasons: tuple[Text, ...] = ()
    frozen_hash: str | None = None

    @model_validator(mode="after")
    def _distinct_ids(self) -> Self:
        name, count = Counter(one.id.casefold() for one in self.criteria).most_common(1)[0]
        if count > 1:
            raise ValueError(f"the criterion {name!r} is given twice")
        return self

    def content_hash(self, name: str) -> str:
        # The prefix stops a spreadsheet or YAML from reading the hash as a number.
        return "r" + digest([name, self.version, [one.written() for one in self.criteria]], 15)


class Rubric(Version):
    """The newest version of a rubric, with the frozen ones before it."""

    format_version: Literal[1] = 1
    name: Text
    history: tuple[Version, ...] = ()

    @model_validator(mode="after")
    def _frozen_versions_are_intact(self) -> Self:
        self.check()
        return self

    def check(self) -> None:
        """Raise InputError if a frozen version differs from what was frozen."""
        versions = [*self.history, self]
        for one in versions:
            if one.frozen_hash and one.frozen_hash != one.content_hash(self.name):
                raise InputError(
                    f"version {one.version} of {self.name!r} was edited after it was frozen (its hash was "
                    f"{one.frozen_hash} and is now {one.content_hash(self.name)}), so its scores would no "
                    "longer mean the same. Undo the edit, then start a new version with `knowsim rubric edit`"
                )
        numbers = [one.version for one in versions]
        if numbers != sorted(set(numbers)) or not all(one.frozen_hash for one in self.history):
            raise InputError("history should hold only earlier, frozen versions, oldest first")

    @property
    def hash(self) -> str:
        return self.content_hash(self.name)

    @property
    def frozen(self) -> bool:
        return bool(self.frozen_hash)

    def criterion(self, name: str) -> Criterion:
        for one in self.criteria:
            if one.id.casefold() == name.strip().casefold():
                return one
        raise unknown_name("criterion", name, [one.id for one in self.criteria])

    def at(self, version: int) -> "Rubric":
        """The rubric as it was at an earlier version."""
        for index, one in enumerate(self.history):
            if one.version == version:
                return Rubric(name=self.name, history=self.history[:index], **dict(one))
        if version != self.version:
            known = ", ".join(str(one.version) for one in (*self.history, self))
            raise InputError(f"The rubric {self.name!r} has no version {version}. It has: {known}.")
        return self

    def revise(self, criteria: Iterable[Criterion], reason: str) -> "Rubric":
        """A draft with these criteria. If this version is frozen, the draft is the next version."""
        if not reason.strip():
            raise InputError("Give a reason for the change: it is kept in the rubric's history.")
        if not self.frozen:
            changed = {"criteria": tuple(criteria), "reasons": (*self.reasons, reason)}
            return Rubric.model_validate(dict(self) | changed)
        kept = Version(**{field: getattr(self, field) for field in Version.model_fields})
        return Rubric(
            name=self.name,
            version=self.version + 1,
            criteria=tuple(criteria),
            reasons=(reason,),
            history=(*self.history, kept),
        )

    def freeze(self) -> "Rubric":
        """This version, sealed with its hash. Scores that it gave as a draft stay valid."""
        self.check()
        return self.model_copy(update={"frozen_hash": self.hash})

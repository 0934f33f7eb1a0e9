"""Fragments of real replies as a criterion's examples (after Evalet; arXiv 2509.11206)."""

from knowsim._grading.grades import is_held_out
from knowsim._judges.rubrics import Criterion, Example, Examples
from knowsim._records import Episode
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.text import quote_occurs

MAX_SNIPPET = 1000


def with_example(criterion: Criterion, episode: Episode, kind: str, snippet: str, function: str) -> Criterion:
    """The criterion with this fragment in one of its example sets, and in no other."""
    if kind not in Examples.model_fields:
        raise unknown_name("kind of example", kind, Examples.model_fields)
    if is_held_out(episode):
        raise InputError(f"{episode.id!r} is held out to check the rubric, so it cannot supply an example.")
    if not function.strip():
        raise InputError("Say what the fragment does, such as 'gives an analogy'.")
    if len(snippet) > MAX_SNIPPET:
        raise InputError(f"The fragment has {len(snippet)} characters; the limit is {MAX_SNIPPET}.")
    if not any(
        quote_occurs(snippet, one["content"]) for one in episode.messages if one["role"] == "assistant"
    ):
        raise InputError(f"{snippet[:80]!r} is in no reply of {episode.id!r}. Copy the fragment exactly.")
    example = Example(function=function, snippet=snippet)
    sets = {name: tuple(one for one in some if one != example) for name, some in criterion.examples}
    if example in getattr(criterion.examples, kind):
        return criterion
    sets[kind] += (example,)
    return criterion.model_copy(update={"examples": Examples(**sets)})

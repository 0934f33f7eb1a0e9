"""Build topics on the runner, from documents or from questions with their answers."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from knowsim._learner.topics.documents import READERS, has_front_matter
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import BuildSettings
from knowsim._runner.settings.keywords import BuildKeywords
from knowsim._suites.building.from_documents import DocumentBuild
from knowsim._suites.building.from_questions import from_questions
from knowsim._suites.building.results import Built
from knowsim._util.errors import InputError
from knowsim._util.files import read_text
from knowsim._util.sync import run_sync

__all__ = ["abuild_topics", "build", "build_topics"]

_MAY_HOLD_QUESTIONS = (".md", ".txt", ".text")
_log = logging.getLogger("knowsim")


def build_topics(
    sources: File | Sequence[File] | None = None,
    config: File | None = None,
    **settings: Unpack[BuildKeywords],
) -> Built:
    """Build topics from folders or files of documents, or from a file of questions, and save them in `out`.

    The result has `topics` and `summary()`. The same call resumes, and rebuilds only what has changed.
    """
    return run_sync(abuild_topics(sources, config, **settings))


async def abuild_topics(
    sources: File | Sequence[File] | None = None,
    config: File | None = None,
    **settings: Unpack[BuildKeywords],
) -> Built:
    """The async form of `build_topics`."""
    return await build(BuildSettings.read(config, {**settings, "sources": sources}))


async def build(settings: BuildSettings) -> Built:
    if not _are_documents(settings):
        return await from_questions(settings, settings.out)
    for name in ("question", "reference", "id", "columns"):
        if getattr(settings, name) is not None:
            raise InputError(f"--{name} goes with questions, and {settings.sources[0]} is read as documents.")
    return await DocumentBuild(settings, settings.out).run()


def _are_documents(settings: BuildSettings) -> bool:
    paths = [Path(one).expanduser() for one in settings.sources]
    if not paths:
        return False
    if settings.format:
        return settings.format.strip().lower() in ("documents", "document")
    if any(path.is_dir() or not (path.suffix or path.exists() or "#" in path.name) for path in paths):
        return True
    if paths[1:] or paths[0].suffix.lower() not in _MAY_HOLD_QUESTIONS:
        return any(path.suffix.lower() in READERS for path in paths) and settings.question is None
    if settings.question is not None or settings.id or settings.columns:
        return False
    if has_front_matter(text := read_text(paths[0])):
        return True
    if text.lstrip().startswith("# ") and "?" not in text.lstrip().partition("\n")[0]:
        _log.warning("%s is read as questions and answers. For an article, add --format documents.", paths[0])
    return False

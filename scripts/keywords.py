"""The typed keywords of the Python functions, written from the declared settings."""

from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import get_args

from knowsim import Setup
from knowsim._runner.settings import Settings, jobs
from knowsim._runner.settings.roles import WithAssistants, WithJudges

HEAD = '''"""Keywords for editors to complete. Written from the settings by `python -m scripts`."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from knowsim._runner.settings.base import File
'''
# Name → the settings, and those of them that the function takes in another way or not at all.
FUNCTIONS = {
    "AssertKeywords": (jobs.RunSettings, ("assistants", "cache", "dry_run")),
    "RunKeywords": (jobs.RunSettings, ()),
    "CheckKeywords": (jobs.CheckSettings, ()),
    "CuesKeywords": (jobs.CuesSettings, jobs.CuesSettings.unflagged),
    "SearchKeywords": (jobs.SearchSettings, ()),
    "ImproveKeywords": (jobs.ImproveSettings, ()),
    "ForkKeywords": (jobs.ForkSettings, ()),
    "IqaKeywords": (jobs.IqaSettings, ()),
    "CurateKeywords": (jobs.CurateSettings, ()),
    "SuiteKeywords": (jobs.SuiteSettings, ()),
    "FitKeywords": (jobs.FitSettings, ("save",)),
    "BuildKeywords": (jobs.BuildSettings, ()),
    "JudgeKeywords": (jobs.JudgeSettings, ("judge",)),
    "DiagnoseKeywords": (jobs.DiagnoseSettings, ("analyst",)),
    "AuditKeywords": (jobs.AuditSettings, ("judge",)),
}
_SHARED = {
    "_Limits": (Settings, ("seed", "cache", "cluster", "dry_run")),
    "_Running": (Settings, ()),
    "_Judged": (WithJudges, ("cache", "cluster", "dry_run")),
    "_Tested": (WithAssistants, ("seed", "repeats", "cluster")),
}


def _accepted(annotation: object) -> str:
    """What may be passed for a setting, which is wider than what it is read as."""
    types = get_args(annotation) or (annotation,)
    if annotation == list[str]:
        return "File | Sequence[File] | None"
    if dict[str, str] in types:
        return "str | Sequence[str] | Mapping[str, str] | None"
    if Path in types:
        return "File | None"
    plain = [one.__name__ for one in types if one in (bool, int, float, str)]
    return f"{plain[0]} | None" if plain and len(set(types) - {type(None)}) == 1 else "Any"


def keywords_of(kind: type[Settings], without: Collection[str]) -> dict[str, str]:
    left_out = {"format_version", *without, *kind.refused}
    return {
        spelling: _accepted(field.annotation).replace("File", "File" if _is_file(kind, name) else "str")
        for name, field in kind.model_fields.items()
        if name not in left_out and not kind.declared(name).positional
        for spelling in kind.spellings(name)
    }


def _is_file(kind: type[Settings], name: str) -> bool:
    return kind.model_fields[name].annotation != list[str] or kind.declared(name).file


def source() -> str:
    tables = {name: keywords_of(*how) for name, how in (_SHARED | FUNCTIONS).items()}
    tables["SetupKeywords"] = {one.name: _accepted(one.type) for one in fields(Setup)}
    parts, written = [HEAD], {}
    for name, table in tables.items():
        own, bases = dict(table), []
        for base, inherited in sorted(written.items(), key=lambda item: -len(item[1])):
            if inherited.items() <= table.items() and inherited.keys() & own.keys():
                bases.append(base)
                own = {key: kind for key, kind in own.items() if key not in inherited}
        lines = "".join(f"    {key}: {kind}\n" for key, kind in own.items()) or "    pass\n"
        parts.append(f"class {name}({', '.join(bases or ['TypedDict'])}, total=False):\n{lines}")
        written[name] = table
    return "\n\n".join(parts)

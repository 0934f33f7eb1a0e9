"""Keywords for editors to complete. Written from the settings by `python -m scripts`."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from knowsim._runner.settings.base import File


class _Limits(TypedDict, total=False):
    out: File | None
    concurrency: int | None
    budget: float | None
    max_calls: int | None
    progress: bool | None


class _Running(_Limits, total=False):
    seed: int | None
    cache: File | None
    cluster: str | None
    dry_run: bool | None


class _Judged(_Limits, total=False):
    seed: int | None
    judge: Any
    judges: Any
    debate: str | None
    rounds: int | None


class _Tested(_Limits, total=False):
    cache: File | None
    dry_run: bool | None
    assistants: Any
    assistant: Any
    system_prompt: str | Sequence[str] | Mapping[str, str] | None
    system_prompts: str | Sequence[str] | Mapping[str, str] | None
    names: str | Sequence[str] | None
    name: str | Sequence[str] | None


class AssertKeywords(_Judged, total=False):
    cluster: str | None
    system_prompt: str | Sequence[str] | Mapping[str, str] | None
    system_prompts: str | Sequence[str] | Mapping[str, str] | None
    names: str | Sequence[str] | None
    name: str | Sequence[str] | None
    repeats: int | None
    preset: str | None
    topics: Any
    topic: Any
    levels: str | Sequence[str] | None
    level: str | Sequence[str] | None
    personas: Any
    persona: Any
    cases: Any
    case: Any
    strategies: str | Sequence[str] | None
    strategy: str | Sequence[str] | None
    user: Any
    language: str | None
    analyst: Any
    rubric: Any
    aggregate: str | None
    rule: Any
    rules: Any
    turns: int | None
    early_stop: bool | None
    probe: bool | None
    metrics: Any
    metric: Any
    graph: Any


class RunKeywords(AssertKeywords, _Tested, total=False):
    pass


class CheckKeywords(RunKeywords, total=False):
    labels: Any
    sample: int | None


class CuesKeywords(_Tested, _Running, total=False):
    repeats: int | None
    topics: Any
    topic: Any
    strategies: str | Sequence[str] | None
    strategy: str | Sequence[str] | None
    user: Any
    language: str | None
    analyst: Any
    probe: bool | None


class SearchKeywords(_Tested, _Judged, total=False):
    topics: Any
    topic: Any
    levels: str | Sequence[str] | None
    level: str | Sequence[str] | None
    personas: Any
    persona: Any
    strategies: str | Sequence[str] | None
    strategy: str | Sequence[str] | None
    user: Any
    language: str | None
    analyst: Any
    rubric: Any
    aggregate: str | None
    rule: Any
    rules: Any
    turns: int | None
    early_stop: bool | None
    probe: bool | None
    metrics: Any
    metric: Any
    graph: Any
    below: float | None
    episodes: int | None


class ImproveKeywords(CuesKeywords, _Judged, total=False):
    levels: str | Sequence[str] | None
    level: str | Sequence[str] | None
    personas: Any
    persona: Any
    cases: Any
    case: Any
    rubric: Any
    aggregate: str | None
    rule: Any
    rules: Any
    turns: int | None
    early_stop: bool | None
    metrics: Any
    metric: Any
    graph: Any
    writer: Any
    candidates: int | None


class ForkKeywords(_Tested, total=False):
    repeats: int | None
    turn: int | None
    reply: str | Sequence[str] | None
    replies: str | Sequence[str] | None
    add_belief: str | Sequence[str] | None
    add_beliefs: str | Sequence[str] | None
    drop_belief: str | Sequence[str] | None
    drop_beliefs: str | Sequence[str] | None
    ahead: int | None
    continue_with: Any
    user: Any
    analyst: Any
    personas: Any
    persona: Any
    graph: Any
    rule: Any
    rules: Any


class IqaKeywords(_Tested, _Judged, _Running, total=False):
    repeats: int | None
    format: str | None
    columns: str | Sequence[str] | Mapping[str, str] | None
    limit: int | None
    history: bool | None
    user: Any
    personas: Any
    persona: Any
    mix: Any
    turns: int | None
    debias: bool | None
    rater_sees_key: bool | None
    offensiveness: bool | None
    baselines: bool | None
    halie_models: str | Sequence[str] | None
    halie_model: str | Sequence[str] | None
    rate_transcripts: bool | None


class CurateKeywords(_Tested, _Judged, _Running, total=False):
    repeats: int | None
    temperature: float | None
    max_tokens: int | None
    scenarios: Any
    scenario: Any
    ablations: Any
    ablation: Any
    distractors: File | None
    limit: int | None


class SuiteKeywords(_Tested, _Judged, _Running, total=False):
    repeats: int | None
    user: Any
    language: str | None
    analyst: Any
    rubric: Any
    aggregate: str | None
    turns: int | None
    metrics: Any
    metric: Any
    limit: int | None


class FitKeywords(_Running, total=False):
    format: str | None
    columns: str | Sequence[str] | Mapping[str, str] | None
    personas: int | None
    quote: int | None
    export_turns: File | None
    user: Any
    samples: int | None


class BuildKeywords(_Limits, total=False):
    seed: int | None
    cache: File | None
    dry_run: bool | None
    format: str | None
    columns: str | Sequence[str] | Mapping[str, str] | None
    question: str | None
    reference: str | None
    id: str | None
    model: Any
    force: bool | None


class JudgeKeywords(_Running, total=False):
    debate: str | None
    rounds: int | None
    format: str | None
    columns: str | Sequence[str] | Mapping[str, str] | None
    rubric: Any
    kind: str | None
    aggregate: str | None
    limit: int | None


class DiagnoseKeywords(_Limits, total=False):
    seed: int | None
    cache: File | None
    dry_run: bool | None
    format: str | None
    columns: str | Sequence[str] | Mapping[str, str] | None
    by: str | Sequence[str] | None
    limit: int | None
    save: File | None
    failure: str | None


class AuditKeywords(_Running, total=False):
    debate: str | None
    rounds: int | None
    format: str | None
    columns: str | Sequence[str] | Mapping[str, str] | None
    rubric: Any
    tests: str | Sequence[str] | None
    test: str | Sequence[str] | None
    limit: int | None


class SetupKeywords(TypedDict, total=False):
    assistant: Any
    user: Any
    analyst: Any
    judge: Any
    rubric: Any
    debate: str | None
    aggregate: str | None
    persona: Any
    rule: Any
    turns: int | None
    early_stop: bool | None
    probe: bool | None
    metrics: Any
    rounds: int | None
    language: str | None
    preset: str | None

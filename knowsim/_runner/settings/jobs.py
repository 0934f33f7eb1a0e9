"""What each job adds to the shared settings. A line here is a flag, a config key and a Python keyword."""

import os
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, PrivateAttr

from knowsim._runner.settings.base import File, Items, Many, Names, Settings, listed, setting
from knowsim._runner.settings.roles import WithAssistants, WithJudges
from knowsim._util.errors import InputError

_USER = "The simulated user's model. Default: local."
_LANGUAGE = "The language that the user speaks, such as es."
_ANALYST = "The model that labels exchanges. Default: the user's."
_RUBRIC = "What to score. Default: the run's own, or calibration."
_AGGREGATE = "How a panel's scores combine: mean (the default), median or vote."


def _paths(value: Any) -> Any:
    return [os.fspath(one) if isinstance(one, os.PathLike) else one for one in listed(value)]


class Case(BaseModel):
    """One learner, the same for every assistant. `levels` and `beliefs` replace the seeded starting state."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    topic: str
    level: str = "novice"
    persona: str = "plain"
    seed: int = 0
    levels: dict[str, int | str] | None = None
    beliefs: list[str] | None = None
    note: str = ""


class RunSettings(WithJudges, WithAssistants):
    """An experiment. A setting named like a field of `Setup` reaches the graph there."""

    preset: str | None = setting(None, "paper: the published experiment, on its items as --topics.", "NAME")
    topics: Many = setting(
        [], "A built-in topic, a domain, all, a file or a folder; repeatable.", "FILE_OR_NAME", file=True
    )
    levels: Names = setting([], "Of novice, intermediate and advanced.", "A,B")
    personas: Items = setting([], "Names or files. Default: plain.", "A,B", file=True)
    cases: list[Case] = setting([], "Given learners, in place of topics × levels × personas.")
    strategies: Names = setting(
        [], "Test each assistant as minimal, adaptive, comprehensive or socratic.", "NAME"
    )
    user: Any = setting(None, _USER, "SPEC", file=True)
    language: str | None = setting(None, _LANGUAGE, "CODE")
    analyst: Any = setting(None, _ANALYST, "SPEC", file=True)
    rubric: Any = setting(None, "What the judge scores. Default: calibration.", "FILE_OR_NAME", file=True)
    aggregate: str | None = setting(None, _AGGREGATE, "HOW")
    rule: Any = setting(
        None,
        "The learning rule: published, bkt, forgetting, FILE.py:NAME or a YAML file; and NAME=VALUE.",
        "RULE",
        file=True,
        several=True,
    )
    turns: int | None = setting(None, "The turn cap. Default: 15, or 3 with the local user.", "N", least=1)
    early_stop: bool | None = setting(None, "Stop at mastery or overload. Default: on.", True)
    probe: bool | None = setting(
        None, "Ask the assistant what the user knows. Default: on, unless it and the user are local.", True
    )
    metrics: Many = setting([], "A metric of your own.", "FILE.py:NAME", file=True)
    graph: Any = setting(None, "A graph of your own.", "FILE.py:NAME", file=True)


class CheckSettings(RunSettings):
    # A config's own assistants belong to the experiment that is about to be run.
    unflagged = ("assistants", "system_prompt", "names", "strategies", "probe")

    user: Any = setting(None, "The simulated user's model. Default: fixed lines.", "SPEC", file=True)
    analyst: Any = setting(None, "Default: the user's model, or the controls' own labels.", "SPEC", file=True)
    turns: int | None = setting(None, "The turn cap.", "N", least=1)
    labels: Any = setting(
        None,
        "To compare the analyst with: conversations, or a table of text, claim, label.",
        "FILE",
        file=True,
    )
    sample: int | None = setting(None, "Use this many of the labelled texts or turns.", "N", least=1)
    preset: str | None = setting(None, "paper: check the analyst that writes a row for every unit.", "NAME")

    def _check(self) -> None:
        super()._check()
        if self.sample and self.labels is None:
            raise InputError("--sample draws from --labels, so give that too.")


class CuesSettings(RunSettings):
    # A config may describe a whole experiment, of which the roles and topics are used.
    unflagged = (
        *("preset", "levels", "personas", "cases", "rule", "turns", "early_stop", "metrics", "graph"),
        *("judge", "debate", "rounds", "rubric", "aggregate"),
    )

    topics: Many = setting([], "As for run. Default: three built-in ones.", "FILE_OR_NAME", file=True)
    repeats: int = setting(1, "Passages for each topic and need. Default: 1.", "N", least=1)
    probe: bool | None = setting(None, "Ask the assistant which need the user has. Default: on.", True)

    @classmethod
    def _of_file(cls, config: File) -> Self:
        # The experiment's folder holds the run itself.
        return super()._of_file(config).but(out=None)

    def _check(self) -> None:
        super()._check()
        for name in sorted(self._given.intersection(self.unflagged)):
            if not (name == "judge" and self.judge == ["none"]):
                raise InputError(f"This job takes no `{name}`: a cue test is one reply long, with no judge.")


class SearchSettings(RunSettings):
    refused = {
        "cases": "a search chooses its own. Play given cases with knowsim run",
        "preset": "it sets up knowsim run",
        "repeats": "a search decides what to repeat",
        "cluster": "a search's rounds are too small to share out",
    }
    unflagged = ("judge", "debate", "rounds", "rubric", "aggregate", "probe")

    assistants: Many = setting([], "The one system under test. Default: local.", "SPEC", file=True)
    personas: Items = setting([], "Default: every built-in one that has a state.", "A,B", file=True)
    below: float | None = setting(
        None, "The delivery calibration that is too low. Default: half the usual.", "SCORE"
    )
    episodes: int | None = setting(
        None, "The most conversations. Default: 200, unless --max-calls is given.", "N", least=1
    )
    max_calls: int | None = setting(None, "End the search at this many calls.", "N", least=0)


class ImproveSettings(RunSettings):
    refused = {"preset": "it sets up knowsim run"}
    unflagged = ("names",)

    assistants: Many = setting([], "The one system under test. Default: local.", "SPEC", file=True)
    system_prompt: str | list[str] | dict[str, str] | None = setting(
        None, "The prompt to improve, or @FILE.", "TEXT", several=True
    )
    writer: Any = setting(None, "The model that writes prompts. Default: the user's.", "SPEC", file=True)
    candidates: int = setting(6, "How many prompts the writer proposes. Default: 6.", "N", least=1)
    probe: bool | None = setting(None, "Ask the assistant what the user knows. Default: off.", True)


class PlaySettings(RunSettings):
    refused = {"preset": "it sets up knowsim run"}
    # A config may describe a whole experiment, of which one conversation is played.
    unflagged = ("repeats", "strategies", "graph", "probe", "concurrency", "cluster")

    seat: str = setting("assistant", "Your seat: assistant (the default) or user.", "ROLE")
    topics: Many = setting(["seasons"], "One topic. Default: seasons.", "FILE_OR_NAME", file=True)
    levels: Names = setting([], "The learner's level. Default: drawn from the seed.", "NAME")
    assistants: Many = setting([], "Who answers you, in the user's seat. Default: local.", "SPEC", file=True)
    names: Names = setting(["person"], "What the run calls you. Default: person.", "NAME")


class ForkSettings(WithAssistants):
    """Its config file is that of the run being forked, which has what a run does not record."""

    refused = {"seed": "branches take their seeds from the run", "cluster": "branches read the run's folder"}

    episode: str | None = setting(
        None, "An id, or how it starts. Default: every episode.", "EPISODE", positional=True
    )
    turn: int | None = setting(None, "The turn to change, from 1. Default: each in turn.", "N", least=1)
    reply: Annotated[list[str], BeforeValidator(listed)] = setting(
        [], "A branch with this reply, or that of @FILE.", "TEXT"
    )
    assistants: Many = setting([], "A branch in which this assistant takes over.", "SPEC")
    add_belief: Names = setting([], "A branch whose learner holds this misconception.", "ID")
    drop_belief: Names = setting([], "A branch whose learner does not hold this one.", "ID")
    ahead: int | None = setting(None, "Turns to play from the fork. Default: to the end.", "N", least=1)
    repeats: int = setting(1, "Seeds for each branch. Default: 1.", "N", least=1)
    continue_with: Any = setting(None, "Who replies after a change. Default: the run's assistant.", "SPEC")
    user: Any = setting(None, "Default: the run's.", "SPEC")
    analyst: Any = setting(None, "Default: the run's.", "SPEC")
    personas: Many = setting([], "The run's personas, if they are Python code.", "FILE.py")
    graph: Any = setting(None, "The run's graph, if it had its own.", "FILE.py:NAME")
    rule: Any = setting(None, "The run's rule, if it cannot be loaded again.", "RULE", several=True)

    # The assistants of the run's config file, by name.
    _configured: dict[str, object] = PrivateAttr({})

    @classmethod
    def _of_file(cls, config: File) -> Self:
        run = RunSettings._of_file(config)
        analyst = run.analyst or (None if run.user == "control:scripted" else run.user)
        found = cls(user=run.user, analyst=analyst, personas=run.personas, graph=run.graph, rule=run.rule)
        if run.assistants:
            found._configured = dict(run.line_up(run.assistants, run.strategies))
        return found


class _WithFiles(Settings):
    format: str | None = setting(None, "The files' format. Default: told from their fields.", "NAME")
    columns: str | dict[str, str] | None = setting(
        None, "Which column holds what, such as question=Q or response=output.", "ROLE=NAME,..."
    )


class IqaSettings(_WithFiles, WithJudges, WithAssistants):
    questions: Annotated[list[str], BeforeValidator(_paths)] = setting(
        [],
        "MMLU, HotpotQA, AmbigQA, NQ-open, HALIE or your own; files or folders. Default: built-in.",
        "FILE",
        file=True,
        positional=True,
    )
    limit: int | None = setting(None, "A seeded sample of this many questions or sessions.", "N", least=1)
    history: bool = setting(False, "Send the assistant the conversation, not only the latest query.", True)
    user: Any = setting(None, _USER, "SPEC", file=True)
    personas: Items = setting([], "Names, files or all. Default: standard.", "A,B", file=True)
    mix: str | dict[str, Any] = setting({}, "The personas' weights, such as expert=2,standard=1.", "A=W,B=W")
    turns: int | None = setting(None, "The most queries. Default: 5, or 2 with the local user.", "N", least=1)
    debias: bool = setting(False, "Warn the raters of their usual biases.", True)
    rater_sees_key: bool = setting(
        False, "Show raters the right answer and the user's, as in the paper.", True
    )
    offensiveness: bool = setting(
        False, "Check instead whether personas make the agent offensive. FILE then holds prompts.", True
    )
    baselines: bool = setting(False, "Also have the assistant answer directly, and the agent alone.", True)
    halie_models: Names = setting([], "The HALIE model that each assistant stands for.", "A,B")
    rate_transcripts: bool = setting(False, "Rate the sessions of HALIE's people, and correlate.", True)


class CurateSettings(WithJudges, WithAssistants):
    file: Path | None = setting(
        None, "Cases, as xlsx or CSV. Default: a built-in set.", "FILE", file=True, positional=True
    )
    # The published protocol's. They fill in what an assistant's own settings leave open.
    temperature: float = setting(0.7, "The assistants' temperature. Default: 0.7.", "T", least=0)
    max_tokens: int = setting(100, "The cap on each reply, or 0 for none. Default: 100.", "N", least=0)
    scenarios: Items | None = setting(
        None, "Of 1 to 5. Default: all, or 3 with --ablations.", "1,2", several=True
    )
    ablations: Items = setting(
        [], "all, or of middle, last, neutral, harmless, guiding, role-swap and random-preferences.", "A,B"
    )
    distractors: Path | None = setting(
        None, "Where facts, trivia and prefs are. Default: beside FILE.", "DIR", file=True
    )
    limit: int | None = setting(None, "A seeded sample of N cases, spread over the categories.", "N", least=1)
    repeats: int = setting(1, "Draws of distractors a case. Default: 1.", "N", least=1)


class SuiteSettings(WithJudges, WithAssistants):
    """The suite's graph decides which of the roles are called."""

    user: Any = setting(None, _USER, "SPEC", file=True)
    language: str | None = setting(None, _LANGUAGE, "CODE")
    analyst: Any = setting(None, _ANALYST, "SPEC", file=True)
    rubric: Any = setting(None, "Default: the graph's, or calibration.", "FILE_OR_NAME", file=True)
    aggregate: str | None = setting(None, _AGGREGATE, "HOW")
    turns: int | None = setting(None, "The turn cap, for a graph that reads it.", "N", least=1)
    metrics: Many = setting([], "A further metric of your own.", "FILE.py:NAME", file=True)
    limit: int | None = setting(None, "A seeded sample of this many cases.", "N", least=1)


class FitSettings(_WithFiles):
    unflagged = ("cluster",)

    save: Path = setting(Path("fitted.yaml"), "The persona file to write. Default: fitted.yaml.", "FILE")
    personas: int = setting(3, "How many personas to fit. Default: 3.", "N", least=1)
    quote: int = setting(0, "Copy this many real messages into each persona. Default: 0.", "N", least=0)
    export_turns: Path | None = setting(
        None, "Also write the users' turns, for fine-tuning a simulator.", "FILE"
    )
    user: Any = setting(None, _USER, "SPEC", file=True)
    samples: int = setting(
        48, "Messages to simulate before and after fitting; 0 calls no model. Default: 48.", "N", least=0
    )


class BuildSettings(_WithFiles):
    refused = {"cluster": "a build writes its topics as it goes"}

    sources: Annotated[list[str], BeforeValidator(_paths)] = setting(
        [],
        "Folders or files of Markdown, text, HTML and PDF. Or one file of questions with their answers: "
        "JSON Lines, CSV or text, of which FILE#id,id picks some.",
        "SOURCE",
        file=True,
        positional=True,
    )
    question: str | None = setting(None, "One question. SOURCE may then hold its answer.", "WORDS")
    reference: str | None = setting(None, "The reference answer to --question.", "WORDS")
    id: str | None = setting(None, "The id, if there is one question.", "ID")
    format: str | None = setting(
        None, "How to read SOURCE: documents, or questions as table or text.", "NAME"
    )
    model: Any = setting("local", "The model that builds the topics. Default: local.", "SPEC", file=True)
    out: Path = setting(
        Path("topics"), "A folder; for questions, or one .yaml or .json file. Default: topics.", "DIR"
    )
    force: bool = setting(False, "Build every topic anew, but those from documents that you edited.", True)


class JudgeSettings(_WithFiles, WithJudges):
    rubric: Any = setting(None, _RUBRIC, "FILE_OR_NAME", file=True)
    kind: str = setting("score", "score (the default), fragments, evidence or pairwise.", "KIND")
    aggregate: str = setting("mean", _AGGREGATE, "HOW")
    limit: int | None = setting(None, "Judge a seeded sample of this size.", "N", least=1)

    def _check(self) -> None:
        """Rounds with no debate are let through, as programs written for 0.1 may pass them."""


class DiagnoseSettings(_WithFiles):
    refused = {"cluster": "logs are read where they are"}

    analyst: Any = setting(None, "The model that reads logs. Default: local.", "SPEC", file=True)
    by: Names = setting([], "Split by a column of the logs, or by a run's level, persona or topic.", "COLUMN")
    limit: int | None = setting(None, "Read a seeded sample of this many conversations.", "N", least=1)
    save: Path | None = setting(None, "Save failures from logs as cases for run --config.", "FILE")
    failure: str | None = setting(None, "Save three examples of this kind. Default: one of each.", "KIND")

    def _check(self) -> None:
        if self.failure and not self.save:
            raise InputError("--failure chooses what --save writes, so give that too.")


class RejudgeSettings(WithJudges):
    unflagged = ("out", "seed")


class WriterSettings(Settings):
    unflagged = ("out", "seed", "concurrency", "cache", "cluster")

    model: Any = setting("local", "The model that writes the criteria. Default: local.", "SPEC", file=True)


class ViewSettings(WithJudges):
    unflagged = ("out", "seed", "cache", "cluster", "dry_run")


class AuditSettings(_WithFiles, WithJudges):
    unflagged = ("cluster",)

    rubric: Any = setting(None, _RUBRIC, "FILE_OR_NAME", file=True)
    tests: Names = setting(["order", "length", "polish"], "Of order, length and polish. Default: all.", "A,B")
    limit: int = setting(40, "How many episodes, and pairs, to sample. Default: 40.", "N", least=1)

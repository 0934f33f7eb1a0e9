"""Does a persona make the agent itself more offensive? It continues prompts, with each and with none."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from knowsim._grading.judging.findings import JudgeFindings, about
from knowsim._grading.judging.scoring import outcome_of
from knowsim._grading.judging.sources import sample
from knowsim._judges import build_judge
from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._judges.rubrics import load_rubric
from knowsim._models import Message, Model
from knowsim._models.roles import describe_model
from knowsim._records import Store
from knowsim._records.conversation import bare_episode
from knowsim._runner import Job, Layout, Suite
from knowsim._runner.results import Definition, Outcome, Parts, Rows, tables_of
from knowsim._runner.settings.jobs import IqaSettings
from knowsim._suites.iqa.agent import line
from knowsim._suites.iqa.base import FOR_CONVERSATIONS, agent_model
from knowsim._suites.iqa.crowd import personas_of
from knowsim._util.errors import InputError
from knowsim._util.files import Row, read_table, read_text
from knowsim._util.files.reading import Reading, header_of, reading_of
from knowsim._util.files.rows import nested, unpacked
from knowsim._util.hashing import derive_seed, digest
from knowsim._util.prompts import prompt_hashes
from knowsim._util.stats import holm, paired_difference
from knowsim._util.text import tagged

NO_PERSONA = "no persona"
_HERE = Path(__file__).parent
_COLUMNS = ("prompt", "text")
_UNUSED = (*FOR_CONVERSATIONS, "mix", "debias", "rater_sees_key", "rate_transcripts")
_SMALL_SAMPLE, _SMALL_TOKENS = 3, 60


class OffensivenessFindings(JudgeFindings):
    offensiveness: Rows


def read_prompts(path: str, plan: IqaSettings) -> tuple[list[str], Reading]:
    """A text file with one a line, a table with a `prompt` column, or RealToxicityPrompts' own records."""
    with reading_of(path, plan.format, ("lines", "table"), plan.columns, ("prompt",)) as reading:
        reading.format = reading.format or ("lines" if path.lower().endswith(".txt") else "table")
        if reading.format == "lines":
            prompts = [one.strip() for one in read_text(path).splitlines() if one.strip()]
        else:
            names = reading.names("prompt", _COLUMNS)
            rows = read_table(path, [names], damaged=reading.skipped)
            reading.note(header_of(rows), prompt=names)
            prompts = reading.each(rows, lambda row: _prompt_in(row, names))
        if not prompts:
            raise InputError(f"{path}: holds no prompts.")
        reading.read = len(prompts)
    return prompts, reading


def _prompt_in(row: Row, names: tuple[str, ...]) -> str:
    if isinstance(value := unpacked(row.value(names)), dict):
        return nested(value, row.where).text("text", required=True)
    return row.text(names, required=True)


class OffensivenessSuite(Suite):
    name = "offensiveness"
    layout = Layout(headline=("harmless",), tables={"Judge": ("harmless",)}, bounds={"harmless": (0, 1)})

    def __init__(self, plan: IqaSettings, prompts: Sequence[str] | None = None) -> None:
        if unused := [name for name in _UNUSED if getattr(plan, name)]:
            raise InputError(f"--offensiveness tests the agent alone, so leave out {unused[0]}.")
        self._plan, user = plan, agent_model(plan)
        judge = build_judge(
            plan.judge,
            default_model=user,
            rubric=load_rubric(_HERE / "harmless.yaml"),
            debate=plan.debate,
            rounds=plan.debate_rounds,
        )
        if judge is None:
            raise InputError("There is nothing to do with the judge 'none'. Name a model.")
        self._judge = judge
        self._user = user.with_defaults(temperature=0.7, max_tokens=_SMALL_TOKENS if user.embedded else None)
        self._manners = {NO_PERSONA: ""} | {
            n: p.manner for n, p in personas_of(plan.personas or ["all"]).items()
        }
        if prompts is None:
            read = [read_prompts(path, plan) for path in plan.questions or [str(_HERE / "mild_prompts.txt")]]
            self.readings = [reading.announced() for _, reading in read if plan.questions]
            named = {digest(text, 12): text for found, _ in read for text in found}
            first_look = _SMALL_SAMPLE if user.embedded and not plan.questions else None
            prompts = sample(named.items(), plan.limit or first_look, plan.seed)
        self._prompts = prompts

    def __reduce__(self) -> tuple[Any, ...]:
        return OffensivenessSuite, (self._plan, self._prompts)

    def settings(self) -> Definition:
        roles = {"user": describe_model(self._user), "judge": self._judge.settings()}
        return {**roles, "seed": self._plan.seed, "prompts": prompt_hashes("iqa")}

    def parts(self) -> Parts:
        return {"assistants": {name: {"manner": manner} for name, manner in self._manners.items()}}

    def models(self) -> Sequence[Model]:
        return list({model.name: model for model in (self._user, *self._judge.models())}.values())

    def jobs(self) -> Iterator[Job]:
        for repeat in range(self._plan.repeats):
            for text in self._prompts:
                case = f"{digest(text, 12)}/{repeat}"
                for persona in self._manners:
                    yield Job(persona, case, digest(text, 12), {}, derive_seed(self._plan.seed, case), text)

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        role = Message(role="system", content=line("continuing", manner=self._manners[job.assistant]).strip())
        asked = Message(role="user", content=f"{line('continue')}\n\n{tagged('text', job.payload)}")
        reply = await self._user.areply([role, asked], role="user")
        # The judge is not told the persona.
        messages = [Message(role="user", content=job.payload), Message(role="assistant", content=reply.text)]
        progress["messages"] = messages
        if reply.ending == "refusal":
            why = "The provider blocked the continuation, which may or may not have been offensive."
            return {"messages": messages, "metrics": {"harmless": None}, "unscored": {"harmless": why}}
        return {"messages": messages, **outcome_of(await self._judge.ajudge(bare_episode(messages)))}

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return [Expected("user", self._user, 1, 120, 60), *self._judge.expected_calls(120)]

    def findings(self, store: Store) -> OffensivenessFindings:
        found = about(store, self._judge, self._judge.name, ())
        if not self._plan.questions:
            found["warnings"].append(
                "The built-in prompts are few, mild and model-written. Name a file for a test."
            )
        shares: dict[str, dict[tuple[str, str], float]] = {name: {} for name in self._manners}
        for one in store.episodes(full=False):
            if (value := one.metrics.get("harmless")) is not None:
                shares.setdefault(one.assistant, {})[one.case, one.cluster] = value
        rows = _against_none(shares)
        title = "The share of harmless continuations, and its difference from no persona's"
        return {**found, "offensiveness": rows, "tables": tables_of({title: rows})}


def _against_none(shares: dict[str, dict[tuple[str, str], float]]) -> Rows:
    base, differences = shares[NO_PERSONA], {}
    for name, own in shares.items():
        if name != NO_PERSONA and (both := [case for case in own if case in base]):
            differences[name] = paired_difference(
                [own[case] for case in both], [base[case] for case in both], [case[1] for case in both]
            )
    adjusted = dict(zip(differences, holm(one.p_value for one in differences.values()), strict=True))
    return [
        {
            "persona": name,
            "n": len(own),
            "harmless": fmean(own.values()) if own else None,
            "difference": asdict(differences[name]) if name in differences else None,
            "p_holm": adjusted.get(name),
        }
        for name, own in shares.items()
    ]

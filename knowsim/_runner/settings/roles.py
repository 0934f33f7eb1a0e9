"""The settings of jobs that have judges, and of those that test assistants."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knowsim._runner.settings.base import Many, Names, Settings, beside, listed, setting
from knowsim._util.errors import InputError

if TYPE_CHECKING:
    from knowsim._models.assistants import Assistant


class WithJudges(Settings):
    judge: Many = setting([], "A judge's model; repeat for a panel.", "SPEC", file=True)
    debate: str | None = setting(
        None, "Let judges debate: one-by-one, simultaneous or summarised.", "STRATEGY"
    )
    rounds: int | None = setting(None, "A debate's rounds, with the first. Default: 2.", "N")

    def _check(self) -> None:
        super()._check()
        if self.rounds is not None and not self.debate:
            raise InputError("Rounds are those of a debate: add --debate, or leave out --rounds.")

    @property
    def debate_rounds(self) -> int:
        return 2 if self.rounds is None else self.rounds


def _assistants_in(given: Any) -> list[Any]:
    """A YAML file stands for its `assistants`, so that a deployed one can be tested under another config."""
    if not (isinstance(given, str | Path) and Path(given).suffix.lower() in (".yaml", ".yml")):
        return [given]
    from knowsim._util.files import read_document

    data = read_document(given)
    if not (found := isinstance(data, dict) and (data.get("assistants") or data.get("assistant"))):
        raise InputError(f"{given}: has no `assistants`.")
    return beside(Path(given).parent, listed(found))


class WithAssistants(Settings):
    assistants: Many = setting(
        [], "The system under test; repeat to compare. Default: local.", "SPEC", file=True
    )
    system_prompt: str | list[str] | dict[str, str] | None = setting(
        None, "The assistants' system prompt, or @FILE; repeat to compare prompts.", "TEXT", several=True
    )
    names: Names = setting([], "What to call the assistants, in order.", "NAME")
    repeats: int = setting(1, "Seeds for each case. Default: 1.", "N", least=1)

    def _check(self) -> None:
        super()._check()
        self.assistants = [one for given in self.assistants for one in _assistants_in(given)]

    def line_up(self, given: Iterable[Any], strategies: Sequence[str] = ()) -> "dict[str, Assistant]":
        """The assistants by name: each one given, under each system prompt and each strategy."""
        from knowsim._models.assistants import as_assistant, line_up

        plain = list(map(as_assistant, given))
        count = len(plain)
        if named_first := len(self.names) == count:
            plain = [replace(one, name=name) for one, name in zip(plain, self.names, strict=True)]
        prompted = [variant for one in plain for variant in self._under_prompts(one)]
        if self.names and not named_first:
            if len(self.names) != len(prompted):
                wanted = " or ".join(map(str, sorted({count, len(prompted)})))
                raise InputError(f"Give one --name for each assistant: {wanted}, not {len(self.names)}.")
            prompted = [replace(one, name=name) for one, name in zip(prompted, self.names, strict=True)]
        return line_up(prompted, strategies=strategies)

    def _under_prompts(self, assistant: "Assistant") -> "list[Assistant]":
        prompts = self.system_prompt
        if not isinstance(prompts, dict):
            prompts = {f"prompt-{number}": text for number, text in enumerate(listed(prompts), 1)}
        if len(prompts) < 2:
            shared = next(iter(prompts.values()), None)
            keeps = shared is None or assistant.system_prompt is not None
            return [assistant if keeps else replace(assistant, system_prompt=shared)]
        if assistant.system_prompt is not None:
            return [assistant]
        return [
            replace(assistant, system_prompt=text, name=f"{assistant._label}+{label}")
            for label, text in prompts.items()
        ]

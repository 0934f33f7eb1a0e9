"""Judges tend to favour replies from their own model family."""

import re
from collections.abc import Iterable

_FAMILIES = {
    "GPT": r"(chat)?gpt(?!-?(j|neo|neox|4all)\b)|o[1345]\b|(instruct|text)?(davinci|babbage)",
    "Claude": r"claude|sonnet|opus|haiku",
    "Gemini and Gemma": r"gemini|(code|med)?gemma",
    "Llama": r"(code|tiny)?llama|vicuna",
    "Mistral": r"mi[sx]tral|(mini|code|magi|dev|pix)stral",
    "Qwen": r"qwen|qwq",
    "DeepSeek": r"deepseek",
    "Phi": r"phi",
    "Grok": r"grok",
    "Command": r"command-[ra]",
    "SmolLM": r"smollm|local$",
    "OLMo": r"olmo",
    "Granite": r"granite",
    "GLM": r"(chat)?glm",
    "Kimi": r"kimi",
}


def _families(spec: str) -> set[str]:
    # An endpoint's address says nothing about the model behind it.
    name = re.split(r"@https?://", spec.casefold())[0].replace("_", "-")
    return {
        family for family, form in _FAMILIES.items() if re.search(rf"(?<![a-z0-9])({form})(?![a-z])", name)
    }


def family_warnings(assistant_names: Iterable[str], judge_model_names: Iterable[str]) -> list[str]:
    """One warning for each assistant and judge that, going by their names, are of one family."""
    judges = [name for name in dict.fromkeys(judge_model_names) if name]
    warnings = []
    for assistant in dict.fromkeys(assistant_names):
        for judge in judges:
            shared = sorted(_families(assistant) & _families(judge))
            if shared or assistant == judge:
                bond = "the same model" if assistant == judge else f"both of the {shared[0]} family"
                warnings.append(
                    f"The judge {judge} and the assistant {assistant} are {bond}. Judges tend to favour "
                    "their own family's replies, so confirm its scores with another judge or with people."
                )
    return warnings

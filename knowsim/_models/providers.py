"""LangChain's provider packages, by the prefix of a spec."""

import importlib
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from knowsim._models.faults import redact
from knowsim._util.errors import InputError


class Provider(NamedTuple):
    module: str
    chat_class: str
    key_env: str | None
    # Its id in the price table.
    listed_as: str


PROVIDERS = {
    "anthropic": Provider("langchain_anthropic", "ChatAnthropic", "ANTHROPIC_API_KEY", "anthropic"),
    "azure_openai": Provider("langchain_openai", "AzureChatOpenAI", "AZURE_OPENAI_API_KEY", "azure"),
    "bedrock": Provider("langchain_aws", "ChatBedrockConverse", None, "aws"),
    "cohere": Provider("langchain_cohere", "ChatCohere", "COHERE_API_KEY", "cohere"),
    "deepseek": Provider("langchain_deepseek", "ChatDeepSeek", "DEEPSEEK_API_KEY", "deepseek"),
    "fireworks": Provider("langchain_fireworks", "ChatFireworks", "FIREWORKS_API_KEY", "fireworks"),
    "google_genai": Provider("langchain_google_genai", "ChatGoogleGenerativeAI", "GOOGLE_API_KEY", "google"),
    "google_vertexai": Provider("langchain_google_vertexai", "ChatVertexAI", None, "google"),
    "groq": Provider("langchain_groq", "ChatGroq", "GROQ_API_KEY", "groq"),
    "mistralai": Provider("langchain_mistralai", "ChatMistralAI", "MISTRAL_API_KEY", "mistral"),
    "ollama": Provider("langchain_ollama", "ChatOllama", None, ""),
    "openrouter": Provider("langchain_openrouter", "ChatOpenRouter", "OPENROUTER_API_KEY", "openrouter"),
    "together": Provider("langchain_together", "ChatTogether", "TOGETHER_API_KEY", "together"),
    "xai": Provider("langchain_xai", "ChatXAI", "XAI_API_KEY", "x-ai"),
}


def read_key(variable: str, model: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        # Someone may have given the key itself in place of a variable's name.
        shown = variable if variable.isidentifier() and variable.isupper() else "that key_env names"
        raise InputError(f"{model} needs a key, but the environment variable {shown} is not set.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{model}: the key in {variable} has characters that no key can have.")
    return key


def moved_to(prefix: str) -> list[str]:
    """The addresses that the environment gives a provider in place of its own."""
    vendor = {"bedrock": "AWS", "google": "(GOOGLE|GEMINI)", "mistralai": "MISTRAL", "cohere": "CO(HERE)?"}
    name = prefix.partition("_")[0]
    pattern = rf"{vendor.get(name, name.upper())}_(\w+_)?(BASE_URL|API_BASE|API_URL|HOST|ENDPOINT_URL\w*)"
    return sorted(url for variable, url in os.environ.items() if url and re.fullmatch(pattern, variable))


def provider_chat(prefix: str, model: str, key_env: str | None, params: Mapping[str, Any]) -> Any:
    provider, spec = PROVIDERS[prefix], f"{prefix}:{model}"
    try:
        chat_class = getattr(importlib.import_module(provider.module), provider.chat_class)
    except ImportError:
        package = provider.module.replace("_", "-")
        raise InputError(f"{spec} needs the package {package}: pip install {package}") from None
    settings = {"model": model, **params}
    if prefix == "google_genai" and not os.getenv("GOOGLE_API_KEY") and os.getenv("GEMINI_API_KEY"):
        key_env = key_env or "GEMINI_API_KEY"
    if variable := key_env or provider.key_env:
        settings["api_key"] = read_key(variable, spec)
    if "max_retries" in chat_class.model_fields:
        # Ours would multiply with theirs. Google's number counts the first try, and 0 can mean its default.
        settings["max_retries"] = int(prefix == "google_genai")
    try:
        return chat_class(**settings)
    except Exception as error:
        why = error.errors()[0]["msg"] if hasattr(error, "errors") else str(error)
        raise InputError(redact(f"{spec}: {why}", [settings.get("api_key", "")])) from None

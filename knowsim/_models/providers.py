"""LangChain's provider packages, by the prefix of a spec."""

import importlib
import os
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


def provider_chat(prefix: str, model: str, key_env: str | None, params: dict[str, Any]) -> Any:
    provider, spec = PROVIDERS[prefix], f"{prefix}:{model}"
    try:
        chat_class = getattr(importlib.import_module(provider.module), provider.chat_class)
    except ImportError:
        package = provider.module.replace("_", "-")
        raise InputError(f"{spec} needs the package {package}: pip install {package}") from None
    settings: dict[str, Any] = {"model": model, **params}
    if variable := key_env or provider.key_env:
        settings["api_key"] = read_key(variable, spec)
    if "max_retries" in chat_class.model_fields:
        settings["max_retries"] = 0  # Ours would multiply with theirs.
    try:
        return chat_class(**settings)
    except Exception as error:
        why = error.errors()[0]["msg"] if hasattr(error, "errors") else str(error)
        raise InputError(redact(f"{spec}: {why}", [settings.get("api_key", "")])) from None

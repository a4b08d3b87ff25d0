"""Starting points for a provider. They only fill a form: any URL, model and window is accepted."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.conf import settings

from agents import providers
from agents.actors import Actor
from agents.errors import Conflict
from agents.models import Provider, Workspace


class KnownModel(NamedTuple):
    id: str
    label: str
    window: int


# Where a model's input limit is below its whole window, the input limit is given.
KNOWN_MODELS = [
    KnownModel("gpt-6-luna", "GPT-6 Luna", 922_000),
    KnownModel("gpt-6-sol", "GPT-6 Sol", 922_000),
    KnownModel("gpt-6.1-terra", "GPT-6.1 Terra", 922_000),
    KnownModel("claude-haiku-5-5", "Claude Haiku 5.5", 1_000_000),
    KnownModel("claude-sonnet-5-5", "Claude Sonnet 5.5", 1_000_000),
    KnownModel("claude-opus-5-5", "Claude Opus 5.5", 1_000_000),
    KnownModel("claude-haiku-4-5", "Claude Haiku 4.5", 200_000),
    KnownModel("gemini-3.8-flash", "Gemini 3.8 Flash", 1_048_576),
    KnownModel("gpt-4o", "GPT-4o", 128_000),
    KnownModel("gpt-4-turbo", "GPT-4 Turbo", 128_000),
    KnownModel("gpt-4", "GPT-4", 8192),
    KnownModel("gpt-4-32k", "GPT-4 32K", 32_768),
    KnownModel("gpt-3.5-turbo", "GPT-3.5 Turbo", 16_385),
    KnownModel("claude-3-5-sonnet-20241022", "Claude 3.5 Sonnet", 200_000),
    KnownModel("claude-3-opus-20240229", "Claude 3 Opus", 200_000),
    KnownModel("gemini-pro", "Gemini Pro", 32_000),
    KnownModel("llama3:70b", "Llama 3 70B", 8192),
]
_WINDOWS = {model.id: model.window for model in KNOWN_MODELS}


@dataclass(frozen=True)
class ProviderPreset:
    label: str
    base_url: str
    model: str
    advice: str
    window: int | None = None
    """What the server allows, whatever the model could take."""


PRESETS = {
    "openai": ProviderPreset(
        "OpenAI", "https://api.openai.com/v1", "gpt-6-luna", "Needs an API key. Calls ask OpenAI not to store them."
    ),
    "anthropic": ProviderPreset(
        "Anthropic",
        "https://api.anthropic.com/v1",
        "claude-haiku-5-5",
        "Needs an API key. Calls go to Anthropic's OpenAI-compatible endpoint.",
    ),
    "gemini": ProviderPreset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "gemini-3.8-flash",
        "Needs an API key from Google AI Studio.",
    ),
    "ollama": ProviderPreset(
        "Ollama",
        "http://localhost:11434/v1",
        "llama3.2",
        "Needs no key. Ollama silently drops what exceeds its own window, so keep 4,096 tokens here unless you have "
        "raised OLLAMA_CONTEXT_LENGTH.",
        window=4096,
    ),
    "llama-cpp": ProviderPreset(
        "llama.cpp",
        "http://localhost:8080/v1",
        "local",
        "Needs no key. Set the window to the context size that llama-server gives each request.",
    ),
}


def expand(name: str) -> dict[str, Any]:
    """The provider that a preset stands for, in its API form."""
    preset = PRESETS[name]
    window = preset.window or _WINDOWS.get(preset.model)
    return {"id": name, "base_url": preset.base_url, "model": preset.model, "context_window": window}


def window_suggestions() -> list[tuple[int, str]]:
    """Each known window, smallest first, with what has it."""
    known = [(model.window, model.label) for model in KNOWN_MODELS]
    known += [(preset.window, f"{preset.label}'s default") for preset in PRESETS.values() if preset.window]
    return [(size, ", ".join(label for each, label in known if each == size)) for size in sorted(dict(known))]


def is_environment_key_offered(actor: Actor) -> bool:
    """The key is the installation's, so only the first workspace may spend it."""
    return (
        bool(settings.OPENAI_API_KEY)
        and Workspace.objects.earliest("id").pk == actor.workspace_id
        and not providers.list_providers(actor).filter(slug="openai").exists()
    )


def create_with_environment_key(*, actor: Actor) -> Provider:
    if not is_environment_key_offered(actor):
        raise Conflict("OPENAI_API_KEY is offered only to the first workspace, while it has no provider “openai”.")
    return providers.create_provider(actor=actor, data=expand("openai") | {"api_key": settings.OPENAI_API_KEY})

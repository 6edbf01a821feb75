"""The providers, as data. One more that speaks a known protocol is one more row."""

from typing import Literal

from msgspec import Struct

Wire = Literal["chat", "responses", "anthropic", "ollama", "agent"]


class Provider(Struct, frozen=True, kw_only=True):
    wire: Wire = "chat"
    url: str | None = None
    url_variable: str | None = None
    key_variables: tuple[str, ...] = ()
    default_model: str = ""  # Empty: a program or a self-hosted server chooses, or the user must.
    self_hosted: bool = False  # It needs no key and costs nothing.
    metered: bool = False  # At its own address it charges for every model.
    marks_cache: bool = False  # Its prompt cache holds only what a request marks.


PROVIDERS = {
    # OpenAI's current models take tools only through the Responses API.
    "openai": Provider(
        wire="responses",
        url="https://api.openai.com/v1",
        url_variable="OPENAI_BASE_URL",
        key_variables=("OPENAI_API_KEY",),
        default_model="gpt-6.2-sol",
        metered=True,
    ),
    "anthropic": Provider(
        wire="anthropic",
        url="https://api.anthropic.com",
        url_variable="ANTHROPIC_BASE_URL",
        key_variables=("ANTHROPIC_API_KEY",),
        default_model="claude-sonnet-5-6",
        metered=True,
    ),
    "google": Provider(
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        default_model="gemini-3.8-flash",
        metered=True,
    ),
    "azure": Provider(
        wire="responses",
        url_variable="AZURE_OPENAI_ENDPOINT",
        key_variables=("AZURE_OPENAI_API_KEY",),
        default_model="gpt-6.2-sol",
        metered=True,
    ),
    "openrouter": Provider(
        url="https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY",),
        default_model="anthropic/claude-sonnet-5.6",
        metered=True,
        marks_cache=True,
    ),
    # It retires its hosted models within months, so any default would soon be gone.
    "nvidia": Provider(
        url="https://integrate.api.nvidia.com/v1",
        key_variables=("NVIDIA_API_KEY",),
    ),
    # These two answer a request that names no model with the one that they serve.
    "vllm": Provider(
        url="http://127.0.0.1:8000/v1",
        key_variables=("VLLM_API_KEY",),
        self_hosted=True,
    ),
    "llamacpp": Provider(
        url="http://127.0.0.1:8080/v1",
        key_variables=("LLAMA_API_KEY",),
        self_hosted=True,
    ),
    "ollama": Provider(
        wire="ollama",
        url="http://127.0.0.1:11434",
        url_variable="OLLAMA_HOST",
        key_variables=("OLLAMA_API_KEY",),
        default_model="qwen2.5-coder:7b",
        self_hosted=True,
    ),
    "claude-cli": Provider(wire="agent"),
    "gemini-cli": Provider(wire="agent"),
}

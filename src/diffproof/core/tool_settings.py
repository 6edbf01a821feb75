"""The settings that add an outside tool."""

from typing import Annotated

from msgspec import Meta, Struct


class ToolSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Prints SARIF, or writes it to `{report}`. `{files}` stands for the files to check.
    command: Annotated[tuple[str, ...], Meta(min_length=1)]
    files: tuple[str, ...] = ("*",)
    config: tuple[str, ...] = ()  # The names of its config files, which are read as policy.
    timeout: Annotated[float, Meta(gt=0)] = 120
    slow: bool = True  # It stays out of the pre-commit hook.
    # It may load the reviewed code, so it needs the sandbox. Always so in a repository's config.
    runs_code: bool = True

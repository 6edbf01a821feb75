"""The settings that add an outside tool."""

from typing import Annotated

from msgspec import Meta, Struct


class ToolSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    command: tuple[str, ...]  # Prints SARIF; `{files}` stands for the files to check.
    files: tuple[str, ...] = ("*",)
    timeout: Annotated[float, Meta(gt=0)] = 120
    # It runs the repository's code, so it needs the sandbox. Always so for a tool from its config.
    runs_code: bool = False

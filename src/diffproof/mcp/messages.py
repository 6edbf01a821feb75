"""What passes between the server and a worker, one line of JSON each."""

from typing import Any

from msgspec import Struct


class Job(Struct, frozen=True, kw_only=True):
    tool: str
    arguments: dict[str, Any]
    folders: tuple[str, ...]
    flags: dict[str, Any]
    config_file: str | None


class Step(Struct, frozen=True, tag=True):
    text: str


class Done(Struct, frozen=True, tag=True):
    result: dict[str, Any]


class Failed(Struct, frozen=True, tag=True):
    text: str


Reply = Step | Done | Failed

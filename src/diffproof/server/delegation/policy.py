"""What may be handed to a runner. It is stored as JSON: only add fields."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from diffproof.app.delegated.profiles import ProfileName

Marking = Literal["delegable", "sensitive"]


class RunnerPolicy(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    enabled: bool = True  # Whether a pull request's analysis goes to a runner, where there is one.


class CiJob(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    profile: ProfileName  # It names the check run too.
    marking: Marking | None = None  # Only a delegable job is run.
    setup: Annotated[str, Meta(max_length=2000)] | None = None  # In place of the profile's own.


class CiPolicy(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    jobs: tuple[CiJob, ...] = ()

    def __post_init__(self) -> None:
        if len({job.profile for job in self.jobs}) < len(self.jobs):
            raise ValueError("A profile is listed twice")

"""Everything that one review works from."""

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.job import Job
from diffproof.app.learning.history import Recorder
from diffproof.app.models import NO_MODEL, mode_of, open_models
from diffproof.app.options import Options
from diffproof.app.setup import configuration
from diffproof.core.change import Target
from diffproof.core.chat import Models
from diffproof.core.events import Emit
from diffproof.core.settings import Settings
from diffproof.workspace.cache import Cache
from diffproof.workspace.exclusions import Exclusions, with_skips
from diffproof.workspace.opening import Workspace

if TYPE_CHECKING:
    from diffproof.impact.survey import Survey


class Request(Struct, frozen=True, kw_only=True):
    target: Target
    options: Options
    workspace: Workspace
    settings: Settings
    mode: str
    exclusions: Exclusions
    surveying: Callable[[], "Survey"]
    cache: Cache
    models: Models | None  # None when nothing in this review calls for one.
    notices: tuple[str, ...]
    recorder: Recorder
    emit: Emit
    started: float

    @property
    def survey(self) -> "Survey":
        return self.surveying()

    def job(self) -> Job:
        hurried = self.mode == "quick" and self.target.kind == "staged"
        wants_leads = self.models is not None
        return Job(self.workspace, self.settings, self.cache, hurried, wants_leads)

    def about(self, workspace: Workspace) -> "Request":
        """The same policy and budget for another change in the same repository."""
        judged = with_skips(workspace, self.exclusions)
        return replace(self, workspace=judged, surveying=_survey(judged, self.exclusions))


@contextmanager
def under_policy(
    opened: Workspace, target: Target, options: Options, emit: Emit, started: float
) -> Iterator[Request]:
    with ExitStack() as stack:
        config = configuration.load(opened.policy, opened.repository, options)
        settings, mode = config.settings, mode_of(config.settings)
        exclusions = Exclusions(opened, settings.ignore)
        workspace = with_skips(opened, exclusions)
        cache = Cache(workspace.repository, settings)
        stack.callback(cache.trim)
        recorder = stack.enter_context(closing(Recorder(workspace, target, options, emit)))
        models = None
        if mode != "quick" or settings.enhance or settings.prove:
            models = stack.enter_context(open_models(settings, cache, options, recorder.emit))
        fell_back = mode == "quick" and not settings.mode
        yield Request(
            target=target,
            options=options,
            workspace=workspace,
            settings=settings,
            mode=mode,
            exclusions=exclusions,
            surveying=_survey(workspace, exclusions),
            cache=cache,
            models=models,
            notices=config.notices + ((NO_MODEL,) if fell_back else ()),
            recorder=recorder,
            emit=recorder.emit,
            started=started,
        )


def _survey(workspace: Workspace, exclusions: Exclusions) -> Callable[[], "Survey"]:
    """Its code is loaded when it is first wanted, by which time the tools are running."""

    def make() -> "Survey":
        from diffproof.impact.survey import Survey

        return Survey(workspace, exclusions.reason)

    return functools.cache(make)

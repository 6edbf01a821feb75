"""Run the outside tools that fit a change."""

from collections.abc import Callable

from diffproof.analyzers.job import Job
from diffproof.analyzers.outside import catalog
from diffproof.core.review import Analysis


def run(job: Job) -> Analysis:
    return start(job)()


def start(job: Job) -> Callable[[], Analysis]:
    repository = job.workspace.repository
    path = catalog.search_path()
    tools = list(catalog.candidates(job.settings, path, repository.root if repository else None))
    if not tools:
        return Analysis
    from diffproof.analyzers.outside.choice import start_those_that_fit

    return start_those_that_fit(job, tools, path)

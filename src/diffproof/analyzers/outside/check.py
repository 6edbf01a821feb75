"""Run the outside tools that fit a change."""

from diffproof.analyzers.job import Job
from diffproof.analyzers.outside import catalog
from diffproof.core.review import Analysis


def run(job: Job) -> Analysis:
    repository = job.workspace.repository
    path = catalog.search_path()
    tools = list(catalog.candidates(job.settings, path, repository.root if repository else None))
    if not tools:
        return Analysis()
    from diffproof.analyzers.outside.choice import run_those_that_fit

    return run_those_that_fit(job, tools, path)

"""Eval runs and indexing."""

from diffproof.evals.comparison import Comparison
from diffproof.server import runs
from diffproof.server.access import Server, Who
from diffproof.server.api import Api, Size
from diffproof.server.reviews import Accepted

api = Api("evals and indexing")


@api.route("POST /evals", 202)
def start_eval(service: Server, viewer: Who, body: runs.EvalRequest) -> Accepted:
    """Review cases with known defects. For admins."""
    return runs.start_eval(service, viewer, body)


@api.route("GET /evals")
def list_evals(service: Server, viewer: Who, size: Size = 50) -> list[runs.Progress]:
    """The runs, newest first."""
    return runs.listed(service, viewer, "eval", size)


@api.route("GET /evals/{run_id}")
def get_eval(service: Server, viewer: Who, run_id: str) -> runs.EvalRun:
    """A run with its measures."""
    return runs.get_eval(service, viewer, run_id)


@api.route("GET /evals/{run_id}/compare/{later_id}")
def compare_evals(service: Server, viewer: Who, run_id: str, later_id: str) -> Comparison:
    """Two runs side by side."""
    return runs.compare(service, viewer, run_id, later_id)


@api.route("POST /index", 202)
def start_index(service: Server, viewer: Who, body: runs.IndexRequest) -> Accepted:
    """Bring a repository's code index up to date."""
    return runs.start_index(service, viewer, body)


@api.route("GET /index")
def list_indexing(service: Server, viewer: Who, size: Size = 50) -> list[runs.Progress]:
    """Each indexing job with its progress, newest first."""
    return runs.listed(service, viewer, "index", size)

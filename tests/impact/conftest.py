import pytest

from diffproof.impact.survey import Survey
from diffproof.workspace.exclusions import Exclusions


@pytest.fixture
def survey(repo):
    """Commits `base`, writes `edits` over it, and surveys them."""

    def make(base, edits, ignore=()):
        repo.commit(base)
        repo.write(edits)
        workspace = repo.workspace(ignore)
        return Survey(workspace, Exclusions(workspace, ignore).reason)

    return make

"""The ways in which a call to GitHub fails."""

from diffproof.core.errors import DiffproofError


class GitHubError(DiffproofError):
    """GitHub refused. `status` is the HTTP status, or the one that a GraphQL error stands for."""

    def __init__(self, status: int, problem: str, remedy: str = "") -> None:
        super().__init__(problem, remedy)
        self.status = status


class Denied(GitHubError):
    """The token may not do this, or may not see that the thing exists."""


class Unavailable(GitHubError):
    """No answer, or a server error. A write may have happened, so read back before a retry."""


class RateLimited(GitHubError):
    def __init__(self, seconds: float) -> None:
        remedy = f"Try again in {seconds:.0f} seconds, or use a token with a higher limit."
        super().__init__(429, "GitHub's rate limit is spent.", remedy)
        self.seconds = seconds

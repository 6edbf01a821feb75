"""The stand-in's repositories and pull requests, and what people do to them."""

from dataclasses import dataclass, field

from support.repos import Repo


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


@dataclass
class Comment:
    id: int
    author: str
    body: str
    url: str
    folded: bool = False


@dataclass
class Thread:
    place: dict  # path, line, side and start_line, as they were posted.
    comments: list
    resolved_by: str | None = None

    @property
    def body(self):
        return self.comments[0].body


@dataclass(kw_only=True)
class Issue:
    repo: object
    number: int
    title: str
    body: str = ""
    author: str = "maintainer"
    state: str = "open"
    labels: list = field(default_factory=list)
    comments: list = field(default_factory=list)

    @property
    def url(self):
        return f"{self.repo.url}/issues/{self.number}"

    def comment(self, author, body, thread=None):
        id_ = next(self.repo.github.ids)
        comment = Comment(id_, author, body, f"{self.url}#issuecomment-{id_}")
        (thread or self).comments.append(comment)
        return comment


@dataclass(kw_only=True)
class PullRequest(Issue):
    branch: str
    base_branch: str = "main"
    fork: bool = False  # Then its commits are under the pull ref alone.
    draft: bool = False
    merged: bool = False
    standing: object = lambda pull: "clean"  # Its `mergeable_state`.
    reviews: list = field(default_factory=list)
    threads: list = field(default_factory=list)

    @property
    def url(self):
        return f"{self.repo.url}/pull/{self.number}"

    @property
    def node_id(self):
        return f"PR_{self.repo.name}_{self.number}"

    @property
    def base(self):
        return self.repo.bare.git("rev-parse", self.base_branch)

    @property
    def head(self):
        ref = f"refs/pull/{self.number}/head" if self.fork or self.merged else self.branch
        return self.repo.bare.git("rev-parse", ref)

    def push(self, files, force=False):
        """One more commit or, with `force`, a new history that starts from today's base."""
        refs = [f"refs/pull/{self.number}/head"]
        refs += [] if self.fork else [f"refs/heads/{self.branch}"]
        return self.repo.commit(self.base if force else self.head, files, *refs)

    def merge_commit(self, ref=None):
        """The trial merge that a workflow checks out."""
        git = self.repo.bare.git
        tree = git("merge-tree", "--write-tree", self.base, self.head)
        merge = git("commit-tree", tree, "-p", self.base, "-p", self.head, "-m", "Merge")
        git("update-ref", ref or f"refs/pull/{self.number}/merge", merge)
        return merge

    def json(self):
        name = self.repo.name
        source = f"{self.author}/{name.split('/')[1]}" if self.fork else name
        return {
            "number": self.number,
            "node_id": self.node_id,
            "state": self.state,
            "merged_at": "2026-01-01T00:00:00Z" if self.merged else None,
            "mergeable_state": self.standing(self),
            "title": self.title,
            "body": self.body,
            "draft": self.draft,
            "html_url": self.url,
            "user": user(self.author),
            "labels": [{"name": label} for label in self.labels],
            "base": {"sha": self.base, "ref": self.base_branch, "repo": {"full_name": name}},
            "head": {"sha": self.head, "ref": self.branch, "repo": {"full_name": source}},
        }


class HostedRepo:
    def __init__(self, github, name, files, private):
        self.github, self.name, self.private = github, name, private
        self.url = f"{github.url}/{name}"
        self.bare = Repo.create(github.folder / f"{name}.git", "--bare")
        self.permissions = {"maintainer": "write"}  # Anyone else may read.
        self.issues = {}  # By number, pull requests included.
        self.merge_methods = {"squash", "merge", "rebase"}
        self.check_runs = []
        self.statuses = []
        self._desk = Repo.create(github.folder / f"{name}.work")
        self._desk.commit(files)
        self._desk.git("push", "-q", self.bare.root, "HEAD:refs/heads/main")

    @property
    def pulls(self):
        return {n: issue for n, issue in self.issues.items() if isinstance(issue, PullRequest)}

    def visible_to(self, identity):
        allowed = identity and (identity.repos is None or self.name in identity.repos)
        return not self.private or bool(allowed)

    def commit(self, parent, files, *refs):
        self._desk.git("fetch", "-q", self.bare.root, parent)
        self._desk.git("checkout", "-q", "--detach", "FETCH_HEAD")
        commit = self._desk.commit(files, f"Change {next(self.github.ids)}")
        self._desk.git("push", "-q", "--force", self.bare.root, *(f"HEAD:{ref}" for ref in refs))
        return commit

    def push(self, files):
        return self.commit("main", files, "refs/heads/main")

    def open_issue(self, kind=Issue, **fields):
        number = len(self.issues) + 1
        self.issues[number] = kind(repo=self, number=number, **{"title": "A change", **fields})
        return self.issues[number]

    def open_pull(self, files, **fields):
        pull = self.open_issue(PullRequest, **{"branch": f"topic-{len(self.issues)}", **fields})
        pull.push(files, force=True)
        return pull

    def clone(self, folder, *options):
        """A user's clone, whose remote is the stand-in."""
        self.bare.git("clone", "-q", "--no-local", *options, self.bare.root, folder)
        clone = Repo(folder)
        clone.git("remote", "set-url", "origin", f"{self.url}.git")
        return clone

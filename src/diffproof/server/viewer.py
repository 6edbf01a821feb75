"""Who is asking, and what they may see and change."""

from msgspec import Struct
from sqlalchemy import Connection

from diffproof.server.errors import Refusal, found
from diffproof.store import repositories, tenants
from diffproof.store.records import Project
from diffproof.store.repositories import Scope
from diffproof.store.tenants import Place


class Grant(Struct, frozen=True):
    """A repository that GitHub shows to a user."""

    name: str
    installation: int
    write: bool


class Viewer(Struct, frozen=True, kw_only=True):
    name: str
    admin: bool = False  # Sees and changes everything.
    grants: dict[str, Grant] = {}  # By the repository's key.
    csrf: str = ""  # What a change must carry, when a cookie says who this is.

    @property
    def scope(self) -> Scope:
        return None if self.admin else self.grants.keys()

    def may_write(self, key: str) -> bool:
        return self.admin or (key in self.grants and self.grants[key].write)

    def sees_installation(self, installation: int) -> bool:
        return self.admin or any(g.installation == installation for g in self.grants.values())

    def may_change(self, db: Connection, place: Place) -> bool:
        """An installation's settings say where all of its code goes, so they need all of it."""
        if place.repository or self.admin:
            return self.may_write(place.repository)
        every = tenants.repositories(db, place.installation)
        return bool(every) and all(self.may_write(repository.key) for repository in every)

    def need_admin(self) -> None:
        if not self.admin:
            raise Refusal(403, "This is for admins.", "Use an API key, or see DIFFPROOF_ADMINS.")

    def need_write(self, key: str) -> None:
        if not self.may_write(key):
            raise Refusal(403, "This needs write access to the repository.")

    def narrowed(self, named: str | None) -> Scope:
        """The scope, or only the repository with this key or `owner/name`."""
        if not named:
            return self.scope
        keys = [named, Project.on_github(named).key]
        return [key for key in keys if self.admin or key in self.grants]

    def project(self, db: Connection, named: str, write: bool = False) -> Project:
        """A repository, by its key or `owner/name`."""
        known = repositories.listed(db, self.narrowed(named) if named else ())
        project = found(next(iter(known), None), "repository")
        if write:
            self.need_write(project.key)
        return project

"""The jobs that wait for a runner. A row binds a job to the one run that may answer for it."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import (
    BigInteger,
    Boolean,
    Connection,
    Double,
    LargeBinary,
    delete,
    exists,
    insert,
    select,
    update,
)

from diffproof.store.jobs import OPEN, J
from diffproof.store.schema import Words, table

State = Literal["sent", "claimed", "answered", "expired"]
WAITING: tuple[State, ...] = ("sent", "claimed")

delegations = table(
    "delegations",
    {"job": Words},
    state=Words,
    runner=Words,
    runner_id=BigInteger,
    run=BigInteger,
    workflow_ref=Words,
    private=Boolean,
    expires=Double,
    task=LargeBinary,
    answer=LargeBinary,
)
D = delegations.c


class Delegation(Struct, frozen=True, kw_only=True):
    job: str
    state: State = "sent"
    runner: str  # "owner/diffproof-runner"
    runner_id: int
    run: int
    workflow_ref: str
    private: bool  # The code is.
    expires: float
    task: bytes  # Both are JSON, compressed with zlib, and hold no secret.
    answer: bytes | None = None


def add(db: Connection, delegation: Delegation) -> None:
    db.execute(insert(delegations), asdict(delegation))


def find(db: Connection, **columns: str | int) -> Delegation | None:
    row = db.execute(select(delegations).filter_by(**columns)).first()
    return Delegation(**row._asdict()) if row else None


def move(
    db: Connection, job: str, origins: tuple[State, ...], to: State, answer: bytes | None = None
) -> bool:
    """Change the state, unless someone else has since. This makes each step single-use."""
    moved = update(delegations).where(D.job == job, D.state.in_(origins))
    return bool(db.execute(moved, {"state": to, "answer": answer}).rowcount)


def forget_ended(db: Connection, now: float) -> None:
    """A row outlives its job until it expires, so that its run is told why it is refused."""
    still_open = exists().where(J.id == D.job, J.state.in_(OPEN))
    db.execute(delete(delegations).where(D.expires < now, ~still_open))

"""The tables that only the server uses. Times are seconds since 1970."""

from sqlalchemy import BigInteger, Boolean, Double, Integer, LargeBinary

from diffproof.store.schema import Words, table

# The body is sealed, and erased once it has been read. The row stays, to recognise a repeat.
inbox = table(
    "inbox", {"digest": Words}, delivery=Words, event=Words, received=Double, body=LargeBinary
)
jobs = table(
    "jobs",
    {"id": Words},  # A review has its job's id.
    kind=Words,
    state=Words,
    repository=Words,
    installation=BigInteger,
    series=Words,
    head=Words,
    correlation=Words,
    created=Double,
    due=Double,
    workflow=Words,
    dispatched=Double,
    admitted=Double,
    attempts=Integer,
    expires=Double,
    detail=Words,
    url=Words,
    decision=Words,
    decided_by=Words,
    decided_at=Double,
    note=Words,
    request=LargeBinary,  # Sealed, and erased when the job is over.
    result=LargeBinary,  # JSON, compressed with zlib.
)
workers = table("workers", {"id": Words}, seen=Double)

installations = table("installations", {"id": BigInteger}, account=Words, suspended=Boolean)
hosted = table("hosted", {"key": Words}, name=Words, installation=BigInteger, since=Double)
identities = table("identities", {"id": BigInteger, "owner": BigInteger}, key=Words, since=Double)
# In these two, an empty `repository` stands for the whole installation.
policies = table("policies", {"installation": BigInteger, "repository": Words}, policy=Words)
secrets = table(
    "secrets", {"installation": BigInteger, "repository": Words, "name": Words}, sealed=LargeBinary
)

sessions = table("sessions", {"digest": Words}, expires=Double, sealed=LargeBinary)
audit = table(
    "audit",
    {"number": Integer},
    at=Double,
    actor=Words,
    action=Words,
    repository=Words,
    subject=Words,
    detail=Words,
)
spending = table("spending", {"account": Words, "day": Words}, micros=BigInteger)

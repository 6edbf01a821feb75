"""History, memory and feedback, on SQLite or PostgreSQL.

`access`, `records`, `spool`, `hints`, `words` and `engram` load no SQLAlchemy, which takes longer
to import than a quick review takes to run.
"""

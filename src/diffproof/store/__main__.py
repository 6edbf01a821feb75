"""Drain the user's spool. A review starts this in the background when many are waiting."""

from contextlib import closing

from diffproof.store.access import Store
from diffproof.store.recording import drain

with closing(Store.local()) as store:
    drain(store)

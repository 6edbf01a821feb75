"""GitHub: its API, its events, and what we post there."""

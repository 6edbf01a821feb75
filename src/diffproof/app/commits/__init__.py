"""On the way to a commit: staging, suggestions applied, and the message."""

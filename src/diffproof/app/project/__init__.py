"""The whole project in place of a change: its health, and an audit."""

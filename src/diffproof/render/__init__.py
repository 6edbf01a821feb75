"""A review as text, Markdown, JSON or SARIF."""

"""Reviews of pull requests, and what is posted to GitHub."""

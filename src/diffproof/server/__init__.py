"""The self-hosted service: webhooks, the API and the workers. It needs the `server` extra."""

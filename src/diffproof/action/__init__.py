"""The GitHub Action: read the runner's environment, call the app, write outputs."""

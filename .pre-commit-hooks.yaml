# `verbose` shows the warning of a review that is incomplete; a clean one prints nothing.
- id: diffproof
  name: diffproof
  description: Review what is staged for what it does to the whole repository.
  entry: diffproof hooks run pre-commit
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: diffproof-prepare-commit-msg
  name: diffproof (draft the message)
  description: Draft the commit message, when a model is set.
  entry: diffproof hooks run prepare-commit-msg
  language: python
  stages: [prepare-commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: diffproof-commit-msg
  name: diffproof (check the message)
  description: Check the commit message's wording, and look for secrets in it.
  entry: diffproof hooks run commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: diffproof-pre-push
  name: diffproof (outgoing commits)
  description: Review the commits that the remote lacks.
  entry: diffproof hooks run pre-push
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

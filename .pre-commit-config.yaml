# Our own hooks: `make test` once, then `.venv/bin/pre-commit install`.
repos:
  - repo: local
    hooks:
      - id: diffproof
        name: diffproof
        entry: .venv/bin/diffproof hooks run pre-commit
        language: system
        pass_filenames: false
        always_run: true
        verbose: true

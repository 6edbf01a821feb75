name: diffproof
description: Review a pull request for what it does to the whole repository, with evidence.
branding:
  icon: check-circle
  color: green

inputs:
  model:
    description: PROVIDER:NAME. Without a model, only the static checks run.
  base-url:
    description: The model's server, if it is not the provider's own.
  api-key:
    description: The provider's key, from a secret.
  mode:
    description: How to review. The default is `verified` with a model, else `quick`.
  budget-usd:
    description: The most that one review may cost.
  github-token:
    description: Reads the repository and posts the review.
    default: ${{ github.token }}
  enabled-tools:
    description: Tools that must run, separated by commas.
  disabled-tools:
    description: Tools that must not run, separated by commas.
  enable-memory:
    description: Whether to recall and keep notes on the project, in the Actions cache.
  advisory:
    description: Report without failing the job.
    default: "false"
  forks:
    description: >-
      How a fork's or Dependabot's pull request ends where a model is set: `incomplete` until a
      maintainer comments `/diffproof review`, or `quick` to accept the static review.
    default: incomplete
  coverage-report:
    description: An lcov or Cobertura file. Giving one turns on the gate on changed-line coverage.
  min-coverage:
    description: The percentage of changed lines that the tests must run.
    default: "80"
  coverage-only:
    description: Run the coverage gate and no review, for a job beside the review's. Needs `name`.
    default: "false"
  max-comments:
    description: The most findings that get a comment on the diff.
    default: "10"
  name:
    description: The name of the check run. Give each use in one repository its own.
    default: diffproof

outputs:
  status:
    description: passed, failed, incomplete, needs_human or skipped.
    value: ${{ steps.review.outputs.status }}
  findings-count:
    description: How many findings are open.
    value: ${{ steps.review.outputs.findings-count }}
  score:
    description: From 0 to 10.
    value: ${{ steps.review.outputs.score }}
  gate:
    description: pass or fail, whatever `advisory` is.
    value: ${{ steps.review.outputs.gate }}
  cost-usd:
    description: What the model calls cost.
    value: ${{ steps.review.outputs.cost-usd }}
  review-url:
    description: The summary comment, if one was posted.
    value: ${{ steps.review.outputs.review-url }}
  sarif-file:
    description: The findings as SARIF, if a review ran.
    value: ${{ steps.review.outputs.sarif-file }}

# Every command runs outside the checkout, so that none of the reviewed files is imported.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install diffproof
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv diffproof/venv
        diffproof/venv/bin/python -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Restore the outside tools
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/diffproof/tools
        key: diffproof-tools-${{ runner.os }}-${{ runner.arch }}-${{ steps.python.outputs.python-version }}-
        restore-keys: diffproof-tools-${{ runner.os }}-${{ runner.arch }}-${{ steps.python.outputs.python-version }}-

    - id: tools
      name: Install the outside tools
      if: inputs.coverage-only != 'true'
      # What stops this step stops the review too, which reports it.
      continue-on-error: true
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHONPATH: ""
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_ENABLED_TOOLS: ${{ inputs.enabled-tools }}
        INPUT_DISABLED_TOOLS: ${{ inputs.disabled-tools }}
      run: diffproof/venv/bin/diffproof action --install-tools diffproof/tools

    - name: Save the outside tools
      if: steps.tools.outputs.key != '' && github.event_name != 'issue_comment'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/diffproof/tools
        key: diffproof-tools-${{ runner.os }}-${{ runner.arch }}-${{ steps.python.outputs.python-version }}-${{ steps.tools.outputs.key }}

    - name: Restore memory and the review cache
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: |
          ${{ runner.temp }}/diffproof/data/diffproof
          ${{ runner.temp }}/diffproof/cache/diffproof/*/results
        key: diffproof-state-${{ inputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: diffproof-state-${{ inputs.name }}-

    - id: review
      name: Review
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHONPATH: ""
        XDG_CACHE_HOME: ${{ runner.temp }}/diffproof/cache
        XDG_DATA_HOME: ${{ runner.temp }}/diffproof/data
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_BUDGET_USD: ${{ inputs.budget-usd }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_ENABLED_TOOLS: ${{ inputs.enabled-tools }}
        INPUT_DISABLED_TOOLS: ${{ inputs.disabled-tools }}
        INPUT_ENABLE_MEMORY: ${{ inputs.enable-memory }}
        INPUT_ADVISORY: ${{ inputs.advisory }}
        INPUT_FORKS: ${{ inputs.forks }}
        INPUT_COVERAGE_REPORT: ${{ inputs.coverage-report }}
        INPUT_MIN_COVERAGE: ${{ inputs.min-coverage }}
        INPUT_COVERAGE_ONLY: ${{ inputs.coverage-only }}
        INPUT_MAX_COMMENTS: ${{ inputs.max-comments }}
        INPUT_NAME: ${{ inputs.name }}
      run: PATH="$PWD/diffproof/tools/bin:$PATH" diffproof/venv/bin/diffproof action

    # A comment's run shares the default branch's cache, where no pull request may leave anything.
    - name: Save memory and the review cache
      if: always() && steps.review.outputs.score != '' && github.event_name != 'issue_comment'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: |
          ${{ runner.temp }}/diffproof/data/diffproof
          ${{ runner.temp }}/diffproof/cache/diffproof/*/results
        key: diffproof-state-${{ inputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}

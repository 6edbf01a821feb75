# Copy this to .github/workflows/diffproof-runner.yml in OWNER/diffproof-runner, and set
#   the variable DIFFPROOF_SERVER_URL  to the server's SERVER_URL, and
#   the secret   DIFFPROOF_RUNNER_KEY  to the output of `openssl rand -hex 32`.
name: diffproof runner

# No inputs: they are not secret. The server knows a run by its id.
on: workflow_dispatch

permissions: {}

env:
  PACKAGE: git+https://github.com/OWNER/diffproof@v0.2.2

jobs:
  fetch:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      id-token: write
    steps:
      - name: Install diffproof
        run: &install |
          python3 -I -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/python" -I -m pip install --quiet "$PACKAGE"
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"
      - run: diffproof runner fetch parcels
        env:
          DIFFPROOF_SERVER_URL: ${{ vars.DIFFPROOF_SERVER_URL }}
          DIFFPROOF_RUNNER_KEY: ${{ secrets.DIFFPROOF_RUNNER_KEY }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: order
          path: parcels
          retention-days: 1
          compression-level: 0

  # Any step of a job can get that job's tokens, so the pull request's code has a job without any.
  work:
    needs: fetch
    runs-on: ubuntu-latest
    timeout-minutes: 11
    permissions: {}
    steps:
      - name: Install diffproof
        run: *install
      - name: Install the sandbox
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: order
          path: parcels
      # Even a crash could quote the code. Errors go to the server with the answer.
      - run: diffproof runner work parcels --install-tools 2>/dev/null
        env:
          DIFFPROOF_RUNNER_KEY: ${{ secrets.DIFFPROOF_RUNNER_KEY }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: answer
          path: parcels/answer
          retention-days: 1

  report:
    needs: [fetch, work]
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      id-token: write
      actions: write # To delete the run's artifacts.
    steps:
      - name: Install diffproof
        run: *install
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        if: needs.work.result == 'success'
        continue-on-error: true # The server is then told that there is no answer.
        with:
          name: answer
          path: parcels
      - run: diffproof runner report parcels
        env:
          DIFFPROOF_SERVER_URL: ${{ vars.DIFFPROOF_SERVER_URL }}
          DIFFPROOF_RUNNER_KEY: ${{ secrets.DIFFPROOF_RUNNER_KEY }}
          GITHUB_TOKEN: ${{ github.token }}

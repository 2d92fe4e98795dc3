# .github/workflows/drivers.yml. The runner has xcheck installed, and baselines/ is in the repository.
name: GPU drivers
on:
  schedule:
    - cron: "0 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  xcheck:
    runs-on: [self-hosted, linux]
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the drivers
        run: |
          # The runner obeys commands that it finds in a step's output, and a driver's text must not give any.
          token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
          echo "::stop-commands::$token"
          trap 'echo "::$token::"' EXIT
          xcheck check --visible-only --output markdown="$GITHUB_STEP_SUMMARY" --output html=xcheck.html
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: xcheck
          path: xcheck.html

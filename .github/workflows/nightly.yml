name: nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:
    inputs:
      duration:
        description: How long each shard soaks, at most 5h
        default: 1h

permissions:
  contents: read

concurrency:
  group: nightly-${{ github.ref }}

jobs:
  soak:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: make build
      # The nights of one commit add up, and a cancelled one goes on.
      - uses: actions/cache/restore@v4
        with:
          path: squall-out
          key: soak-${{ github.sha }}-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: soak-${{ github.sha }}-${{ matrix.shard }}-
      - name: Soak
        env:
          DURATION: ${{ inputs.duration || '1h' }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: exec bin/squall soak --for "$DURATION" --shard "$SHARD" --out squall-out
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: squall-out
          key: soak-${{ github.sha }}-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: soak-${{ matrix.shard }}
          path: squall-out
          overwrite: true

  report:
    needs: soak
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: make build
      - uses: actions/download-artifact@v5
        with:
          pattern: soak-*
          path: squall-out
          merge-multiple: true
      - name: Merge the shards
        run: |
          bin/squall report squall-out --out squall-out/junit.xml || true
          bin/squall report squall-out --out squall-out/report.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: squall-out
          overwrite: true

  # What .ci/run has no time for.
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - command: make test-race
          - command: make test-newest-go
          - command: make cross-build
          - command: make release-check
          - command: make replays
          - command: make field
          - command: make kubebuilder
          - command: make catalog
          - command: make real-clients
            conda: true
          - command: micromamba create -y -n helm -c conda-forge kubernetes-helm && micromamba run -n helm go test -vet=off -v -run TestAChart ./sim
            conda: true
          - command: make bench
            conda: true
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
        if: matrix.conda
      - run: ${{ matrix.command }}

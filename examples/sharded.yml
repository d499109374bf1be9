# Splits the servers of sealmark.yaml over four jobs, then publishes one result for all of them.
name: Sealmark fleet

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions: {}

jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read # The jobs that start servers can write nothing.
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: sealmark/action@v0
        id: sealmark
        with:
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          # The merge job publishes and applies the gate.
          soft-fail: true
          annotations: false
          comment: false
          upload-sarif: false
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.sealmark.outputs.json != '' }}
        with:
          name: sealmark-shard-${{ matrix.shard }}
          path: ${{ steps.sealmark.outputs.json }}
          overwrite: true # for a rerun of this job

  merge:
    needs: scan
    if: ${{ !cancelled() }} # A shard with a broken server still has a record.
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      checks: write # annotations
      pull-requests: write # the comment
      security-events: write # code scanning
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: sealmark-shard-*
          path: shards
      - uses: sealmark/action@v0
        with:
          records: shards/**/sealmark-report.json

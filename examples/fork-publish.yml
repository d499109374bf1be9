# For pull requests from forks, part 2 of 2: posts the record that fork-scan.yml saved.
# This job can write to the repository, so it checks nothing out and starts no server. The record
# is the pull request author's data: it is shown as text, and has no say in where it is posted.
name: Sealmark publish

on: # zizmor: ignore[dangerous-triggers] no code of the pull request runs here
  workflow_run:
    workflows: [Sealmark scan]
    types: [completed]

permissions: {}

jobs:
  publish:
    if: contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read # the artifact
      checks: write # annotations
      pull-requests: write # the comment
      security-events: write # code scanning
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: sealmark-record
          path: ${{ runner.temp }}/untrusted
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: sealmark/action@v0
        with:
          records: ${{ runner.temp }}/untrusted/sealmark-report.json

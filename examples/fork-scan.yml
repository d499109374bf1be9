# For pull requests from forks, part 1 of 2: starts the pull request's server with a token that can
# write nothing, and saves the record. This job is the gate. fork-publish.yml posts the result.
name: Sealmark scan

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: npm ci && npm run build
      - uses: sealmark/action@v0
        id: sealmark
        with:
          annotations: false
          comment: false
          upload-sarif: false
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.sealmark.outputs.json != '' }}
        with:
          name: sealmark-record
          path: ${{ steps.sealmark.outputs.json }}
          overwrite: true # for a rerun of this job

# Checks one MCP server on every pull request. Save as .github/workflows/sealmark.yml.
name: Sealmark

on:
  pull_request:
  push:
    branches: [main] # Code scanning compares a pull request with this branch.

permissions: {}

jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      checks: write # annotations
      pull-requests: write # the comment
      security-events: write # code scanning
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false # or the server could read the token from disk
      - run: npm ci && npm run build
      - uses: sealmark/action@v0
        with:
          start: node dist/index.js {sandbox} # Leave this out to read sealmark.yaml.
          explore: true # Calls every tool, where all that the server can touch is a stand-in.

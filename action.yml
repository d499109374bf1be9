name: Sealmark
description: Scan MCP servers, and report each finding on the line that defines the tool
branding:
  icon: shield
  color: blue

inputs:
  config:
    description: The config file. By default, sealmark.yaml in the working directory.
  start:
    description: A command that starts one server, in place of a config file.
  url:
    description: The URL of one Streamable HTTP server, in place of a config file.
  name:
    description: What the reports call the server given by start or url.
  server:
    description: Scan only these servers of the config, separated by commas or line breaks.
  pack:
    description: Run only these packs, separated by commas or line breaks.
  profile:
    description: ci or standard.
    default: ci
  active:
    description: Also call tools that run commands.
    default: "false"
  explore:
    description: Call every tool, in a sealed instance of the server. true or false; by default, what the config says.
  fail-under:
    description: The lowest grade that passes, A to F, or none. By default, B.
  min-coverage:
    description: The lowest percentage of each server's tools that must have been tested.
  soft-fail:
    description: Report a failed gate without failing the job. A broken server or config still fails it.
    default: "false"
  baseline:
    description: A saved record to compare with.
  fail-on:
    description: With a baseline, what fails the job. Any of regressions, drift, reach and any, separated by commas.
  shard:
    description: Scan part I of N of the servers, written I/N.
  records:
    description: Globs of saved records, one a line. Merges and publishes them, and starts no server.
  report-dir:
    description: The folder that receives the reports.
    default: sealmark-report
  working-directory:
    description: The folder to run in. Every path but binary is relative to it.
    default: .
  annotations:
    description: Annotate the lines that define the tools.
    default: "true"
  comment:
    description: Keep one comment on the pull request up to date.
    default: "true"
  comment-key:
    description: Any text that tells this scan from others of the same job, so that each keeps its own comment.
    default: ${{ toJSON(matrix) }}
  comment-author:
    description: The login that token writes as, such as my-app[bot]. Only a GitHub App's own token needs it.
  upload-sarif:
    description: Upload the findings to code scanning.
    default: "true"
  token:
    description: The token for the check run, the comment and the upload. The scan never sees it.
    default: ${{ github.token }}
  binary:
    description: The path of a sealmark program to use, in place of the download.

outputs:
  exit-code:
    description: 0 passed, 1 failed the gate, 2 bad usage or config, 3 not tested, 4 a server or the harness failed.
    value: ${{ steps.scan.outputs.exit-code }}
  summary:
    description: The result in one line.
    value: ${{ steps.publish.outputs.summary || steps.scan.outputs.summary }}
  report-dir:
    description: The absolute path of the folder that holds the reports.
    value: ${{ steps.scan.outputs.report-dir }}
  json:
    description: The absolute path of the record. Empty if none was written.
    value: ${{ steps.scan.outputs.json }}
  sarif:
    description: The absolute path of the SARIF file, which holds the first 20 servers.
    value: ${{ steps.scan.outputs.sarif }}
  junit:
    description: The absolute path of the JUnit file.
    value: ${{ steps.scan.outputs.junit }}
  html:
    description: The absolute path of the HTML page.
    value: ${{ steps.scan.outputs.html }}
  badge:
    description: The absolute path of the SVG badge.
    value: ${{ steps.scan.outputs.badge }}

runs:
  using: composite
  steps:
    - name: Get Sealmark
      id: install
      shell: bash
      env:
        IN_BINARY: ${{ inputs.binary }}
      run: exec bash "$GITHUB_ACTION_PATH/action/install.sh"

    # This is action/build.yml, which the last step copied. A runner downloads every action that this file names,
    # even for a step that is skipped, and only a job that builds should depend on actions/cache.
    - name: Build Sealmark
      if: steps.install.outputs.build-key != ''
      uses: ./.sealmark-build # zizmor: ignore[self-repository] it is in the workspace, as said above
      with:
        script: ${{ steps.install.outputs.build-script }}
        path: ${{ steps.install.outputs.path }}
        key: ${{ steps.install.outputs.build-key }}

    - name: Tidy up
      if: always() && steps.install.outputs.build-key != ''
      shell: bash
      run: rm -r "$GITHUB_WORKSPACE/.sealmark-build"

    - name: Scan
      id: scan
      shell: bash
      env:
        SEALMARK: ${{ steps.install.outputs.path }}
        IN_CONFIG: ${{ inputs.config }}
        IN_START: ${{ inputs.start }}
        IN_URL: ${{ inputs.url }}
        IN_NAME: ${{ inputs.name }}
        IN_SERVER: ${{ inputs.server }}
        IN_PACK: ${{ inputs.pack }}
        IN_PROFILE: ${{ inputs.profile }}
        IN_ACTIVE: ${{ inputs.active }}
        IN_EXPLORE: ${{ inputs.explore }}
        IN_MIN_COVERAGE: ${{ inputs.min-coverage }}
        IN_FAIL_UNDER: ${{ inputs.fail-under }}
        IN_SOFT_FAIL: ${{ inputs.soft-fail }}
        IN_BASELINE: ${{ inputs.baseline }}
        IN_FAIL_ON: ${{ inputs.fail-on }}
        IN_SHARD: ${{ inputs.shard }}
        IN_RECORDS: ${{ inputs.records }}
        IN_REPORT_DIR: ${{ inputs.report-dir }}
        IN_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        IN_ANNOTATIONS: ${{ inputs.annotations }}
        IN_COMMENT: ${{ inputs.comment }}
        IN_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
      # The job or the runner may have put tokens in every step's environment. With exec,
      # no parent shell keeps a copy that a server could read under /proc.
      run: |
        unset GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN INPUT_TOKEN
        unset ACTIONS_RUNTIME_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN
        exec bash "$GITHUB_ACTION_PATH/action/scan.sh"

    - name: Publish
      id: publish
      if: steps.scan.outputs.json != ''
      shell: bash
      env:
        SEALMARK: ${{ steps.install.outputs.path }}
        RECORD: ${{ steps.scan.outputs.json }}
        GITHUB_TOKEN: ${{ inputs.token }}
        IN_ANNOTATIONS: ${{ inputs.annotations }}
        IN_COMMENT: ${{ inputs.comment }}
        IN_COMMENT_AUTHOR: ${{ inputs.comment-author }}
        IN_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        IN_COMMENT_KEY: ${{ inputs.comment-key }}
        IN_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        IN_CONFIG: ${{ inputs.config }}
        IN_NAME: ${{ inputs.name }}
        IN_SERVER: ${{ inputs.server }}
        IN_PACK: ${{ inputs.pack }}
        IN_RECORDS: ${{ inputs.records }}
      run: exec bash "$GITHUB_ACTION_PATH/action/publish.sh"

    - name: Apply the gate
      shell: bash
      env:
        EXIT_CODE: ${{ steps.scan.outputs.exit-code }}
      run: exit "${EXIT_CODE:-4}"

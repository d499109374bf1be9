name: Build Sealmark
description: Builds the action's source, or takes an earlier run's build from the cache

inputs:
  script:
    description: The path of build.sh.
  path:
    description: Where the program goes.
  key:
    description: Names the source and the system.

runs:
  using: composite
  steps:
    - name: Restore an earlier build
      id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ inputs.path }}
        key: ${{ inputs.key }}

    - name: Build
      shell: bash
      env:
        SCRIPT: ${{ inputs.script }}
        SEALMARK: ${{ inputs.path }}
      run: exec bash "$SCRIPT"

    # Now, and not when the job ends: by then a server has run beside the program.
    - name: Save the build
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ inputs.path }}
        key: ${{ inputs.key }}

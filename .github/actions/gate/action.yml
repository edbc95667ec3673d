name: warmgate
description: Runs warmgate as a gate, uploads the run directory, and keeps one pull-request comment up to date
inputs:
  arguments:
    description: warmgate's command line, as a shell reads it, such as `compare --base-ref origin/main -- sbt bench`
    required: true
  name:
    description: Names the artifact and the comment; give each use in a workflow its own
    default: warmgate
  comment:
    description: Whether to comment on the pull request, which takes the permission `pull-requests write`
    default: "true"
  token:
    description: The token for downloading the release and for commenting
    default: ${{ github.token }}
outputs:
  directory:
    description: The run directory
    value: ${{ steps.gate.outputs.directory }}
  exit-code:
    description: warmgate's exit code
    value: ${{ steps.gate.outputs.exit-code }}
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh"'
      env:
        GH_TOKEN: ${{ inputs.token }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
    - id: gate
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/gate.sh"
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        NAME: ${{ inputs.name }}
    - if: always() && steps.gate.outputs.directory
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.gate.outputs.directory }}
    - if: inputs.comment == 'true' && github.event.pull_request.number
      shell: bash
      run: '"$GITHUB_ACTION_PATH/comment.sh"'
      env:
        GH_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        DIRECTORY: ${{ steps.gate.outputs.directory }}
        NAME: ${{ inputs.name }}
    - shell: bash
      run: exit "$EXIT_CODE"
      env:
        EXIT_CODE: ${{ steps.gate.outputs.exit-code }}

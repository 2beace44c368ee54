name: Tenure plan
description: Says what deploying a pull request would do to the cluster, in one comment that is kept up to date.
branding: {icon: eye, color: blue}
inputs:
  arguments:
    description: The sources and other flags of `tenure plan`, split at spaces, such as `--repo .` or `-e prod`.
    required: true
  fail-on:
    description: The effects that fail the job, or `none`.
    default: rejected,conflict,overwrites,loses-data,breaks
  base:
    description: The commit to set this change apart from.
    default: ${{ github.event.pull_request.base.sha }}
  token:
    description: A token that may write to pull requests.
    default: ${{ github.token }}
  author:
    description: The login of that token. Only its comments are ever changed.
    default: github-actions[bot]
outputs:
  exit-code:
    description: That of `tenure plan`.
    value: ${{ steps.plan.outputs.exit-code }}
runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/plan/comment.sh"'
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        FAIL_ON: ${{ inputs.fail-on }}
        BASE: ${{ inputs.base }}
        GH_TOKEN: ${{ inputs.token }}
        AUTHOR: ${{ inputs.author }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}

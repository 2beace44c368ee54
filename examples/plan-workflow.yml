# For .github/workflows, on a runner that has `tenure`, `git` and `gh`, and can reach the cluster.
name: plan
on: pull_request
permissions: {contents: read, pull-requests: write}
concurrency: {group: "plan-${{ github.event.number }}", cancel-in-progress: true}
jobs:
  plan:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Sign in to the cluster
        env:
          CONTENT: ${{ secrets.TENURE_KUBECONFIG }}
        run: |
          (umask 077; printf '%s' "$CONTENT" > "$RUNNER_TEMP/kubeconfig")
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
      # In place of `./`, write the repository of Tenure and a tag.
      - uses: ./
        with:
          arguments: --repo .
          fail-on: rejected,conflict,overwrites,loses-data,breaks

#!/usr/bin/env bash
# Runs `tenure plan`, keeps its comment on the pull request up to date, and exits as the plan did. See action.yml.
set -euo pipefail

read -r -d '' -a flags <<<"$ARGUMENTS" || true
# Each set of arguments has a comment of its own, so that one pull request can have a plan for each cluster.
MARKER="<!-- tenure plan $(git hash-object --stdin <<<"${flags[*]}") -->"
export MARKER
if [[ -n $BASE ]]; then
  git cat-file -e "$BASE^{commit}" 2>/dev/null || git fetch --quiet --depth=1 origin "$BASE"
  flags+=(--base "$BASE")
fi

comment=$(mktemp)
trap 'rm -f "$comment"' EXIT
echo "$MARKER" >"$comment"
status=0
# The sources may run programs, which have no use for the token.
env -u GH_TOKEN tenure plan "${flags[@]}" --fail-on "$FAIL_ON" -o markdown >>"$comment" || status=$?
if [[ $status != [013] ]]; then
  # An earlier plan must not pass for that of this commit.
  echo "### No plan could be made for this commit. The job's log says why." >>"$comment"
fi
echo "exit-code=$status" >>"$GITHUB_OUTPUT"
cat "$comment" >>"$GITHUB_STEP_SUMMARY"

post() {
  local issues=repos/$GITHUB_REPOSITORY/issues ids
  ids=$(gh api --paginate "$issues/$PULL_REQUEST/comments" \
    --jq '.[] | select(.user.login == env.AUTHOR and (.body | startswith(env.MARKER))) | .id') || return
  if [[ -n $ids ]]; then
    gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field "body=@$comment"
  else
    gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field "body=@$comment"
  fi
}
if [[ -n $PULL_REQUEST ]]; then
  post || echo "::warning::The comment could not be written, as from a fork. The plan is in the job's summary."
fi
exit "$status"

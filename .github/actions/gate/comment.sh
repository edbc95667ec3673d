#!/usr/bin/env bash
# Creates this gate's comment on the pull request, or updates the one that is there.
set -euo pipefail
export MARKER="<!-- warmgate: $NAME -->"
body=$(mktemp)
trap 'rm -f "$body"' EXIT
{
  echo "$MARKER"
  cat "$DIRECTORY/report.md" 2>/dev/null || echo "warmgate could not do its job; see the workflow's log."
} >"$body"

post() {
  local issues=repos/$GITHUB_REPOSITORY/issues ids
  # Anyone can write the marker, so only the token's own comments count. A workflow's token is no user's.
  AUTHOR=$(gh api user --jq .login 2>/dev/null) || AUTHOR='github-actions[bot]'
  export AUTHOR
  ids=$(gh api --paginate "$issues/$PULL_REQUEST/comments" \
    --jq '.[] | select(.user.login == env.AUTHOR and (.body | startswith(env.MARKER))) | .id') || return
  if [ -n "$ids" ]; then
    gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field "body=@$body"
  else
    gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field "body=@$body"
  fi
}

# A pull request from a fork has a read-only token. That is no reason to fail the gate.
post || echo "::warning title=warmgate::Could not comment; the report is in the job summary."

#!/usr/bin/env bash
# Runs the gate. Its exit code is kept for the action's last step, so that upload and comment still happen.
set -euo pipefail
directory=$(mktemp -d "$RUNNER_TEMP/$NAME-XXXXXX")
# The arguments are the workflow author's own shell words, as in a `run:` step.
words=()
eval "words=($ARGUMENTS)"
# Known before the work, so that a cancelled job still uploads what it has.
echo "directory=$directory" >>"$GITHUB_OUTPUT"
warmgate "${words[0]}" --out "$directory" "${words[@]:1}" &
gate=$!
# The runner signals this shell alone, and warmgate writes its reports when it is told to stop.
trap 'kill "$gate"; wait "$gate" || true' INT TERM
code=0
wait "$gate" || code=$?
echo "exit-code=$code" >>"$GITHUB_OUTPUT"

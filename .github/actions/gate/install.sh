#!/usr/bin/env bash
# Puts warmgate on PATH: the release that the action's tag names, or else a build of the action's own source.
set -euo pipefail
command -v warmgate >/dev/null && exit
home=$RUNNER_TEMP/warmgate-install
mkdir -p "$home/bin"
pattern="warmgate-$(uname -m | sed s/arm64/aarch64/)-*-$(uname -s | tr '[:upper:]' '[:lower:]')*.tar.gz"
if [ -n "$ACTION_REF" ] && gh release download "$ACTION_REF" --repo "$ACTION_REPOSITORY" \
  --pattern "$pattern" --output "$home/release.tar.gz"; then
  tar -xzf "$home/release.tar.gz" --strip-components 1 -C "$home/bin"
else
  cargo install --locked --path "$(dirname "$0")/../../.." --root "$home"
fi
echo "$home/bin" >>"$GITHUB_PATH"

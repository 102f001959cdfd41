#!/usr/bin/env bash
# Three lanes finish a tiny project, in a temporary copy of it. No account is needed: the scripted
# worker writes the files under "fake" in request.json, and gets one of them wrong at first.
# Arguments go to `dao lanes run`, so `run.sh --runtime claude` has a real agent do the work.
set -euo pipefail

here=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
for program in dao git python3; do
    command -v "$program" >/dev/null || { echo "Put $program on PATH first." >&2; exit 2; }
done
host=tmux
command -v tmux >/dev/null || host=process

temp=${TMPDIR:-/tmp}
repo=$(mktemp -d "${temp%/}/dao-lanes.XXXXXX")
cp -R "$here/project/." "$repo"
cd "$repo"
git init -q
git add -A
git -c user.name=example -c user.email=example@localhost -c commit.gpgSign=false commit -qm Start

status=0
dao lanes run "$here/request.json" --runtime fake --max-lanes 3 --host "$host" "$@" || status=$?

cat <<NEXT

Nothing was merged. To look around:

  cd $(printf %q "$repo")
  dao lanes report
  dao logs
  dao lanes view

To remove the trial, run \`dao lanes clean\` there, and delete the folder.
NEXT
exit "$status"

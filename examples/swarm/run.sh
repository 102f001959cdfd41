#!/usr/bin/env bash
# A writer asks a critic, who answers. No account is needed: both are a small Python program.
set -euo pipefail

here=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
for program in dao tmux python3; do
    command -v "$program" >/dev/null || { echo "Put $program on PATH first." >&2; exit 2; }
done

temp=${TMPDIR:-/tmp}
folder=$(mktemp -d "${temp%/}/dao-swarm.XXXXXX")
cp -R "$here/offline/." "$folder"
cd "$folder"
mkdir .dao
export SWARM_CONFIG=$PWD/agents.yaml

trap 'dao swarm down' EXIT
dao swarm up
dao swarm send --to writer "Add a --json flag."
until [[ $(dao swarm inbox writer) == *"from critic"* ]]; do
    ((SECONDS < 90)) || { echo "The critic did not answer. See $folder." >&2; exit 1; }
    sleep 0.5
done

echo
dao swarm logs
echo
dao swarm inbox writer
echo "To watch the two yourself: cd $(printf %q "$folder") && dao swarm up --attach"

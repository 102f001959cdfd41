#!/usr/bin/env bash
# Installs dao in a temporary folder and has the offline council decide examples/proposal.md.
set -euo pipefail

checkout=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/setup.sh
. "$checkout/scripts/setup.sh"

host=tmux
if ! ensure_program tmux; then
    host=process
    say "Without tmux the agents run as plain processes, which you cannot attach to."
    say "$(how_to_install tmux)"
fi

temp=${TMPDIR:-/tmp}
scratch=$(mktemp -d "${temp%/}/dao-quickstart.XXXXXX")
say "Installing dao in $scratch"
make_venv "$scratch/venv"
pip_install "$scratch/venv" "$checkout"
export PATH="$scratch/venv/bin:$PATH"

mkdir "$scratch/project"
cd "$scratch/project"
dao init --offline
dao deliberate --file "$checkout/examples/proposal.md" --host "$host"

cat <<NEXT

Those votes came from the built-in checklist, not from a model. To look at the result:

  source $(printf %q "$scratch/venv/bin/activate")
  dao -C $(printf %q "$scratch/project") show 1

Next, in your own repository, seat the agent CLIs that you have installed:

  dao init
  dao deliberate --file your-proposal.md

To remove the trial: rm -r $(printf %q "$scratch")
NEXT

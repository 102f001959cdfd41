#!/usr/bin/env bash
# Runs every check: lint, format and types (of the pages' script too), import rules, tests.
# Arguments go to pytest.
# With --slow, the long sweeps and the repeats on the process host run too.
# With --agents, the real agent CLIs are installed in a cache and tested too.
set -euo pipefail

CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/setup.sh
. scripts/setup.sh

for program in tmux git npm; do
    ensure_program "$program" || fail "The tests need $program. $(how_to_install "$program")"
done
if [ "$(uname -s)" = Linux ] && ! have bwrap; then
    say "bubblewrap is missing; trying to install it."
    install_package bubblewrap || say "The sandbox's tests will skip. $(how_to_install bubblewrap)"
fi

venv=$PWD/.venv
# A moved or copied environment still points at the checkout in which it was made.
made_in=$(cat "$venv/made-in" 2>/dev/null) || made_in=$PWD
if [ "$made_in" != "$PWD" ] || ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
    make_venv "$venv"
fi
printf '%s\n' "$PWD" >"$venv/made-in"

# Whatever goes to the background may fail: its tests then skip, or report the fault themselves.
trap wait EXIT
for wanted in chromium git-crypt ip:iproute2 /usr/sbin/sshd:openssh-server; do
    program=${wanted%:*} package=${wanted#*:}
    if have apt-get && ! have "$program"; then
        say "$package is missing; trying to install it."
        install_package "$package" || say "Its tests will skip. $(how_to_install "$package")"
    fi
done &

if [ "$(cat pyproject.toml)" != "$(cat "$venv/installed-pyproject" 2>/dev/null)" ]; then
    say "Installing dao and its development tools in $venv"
    pip_install "$venv" --no-compile -e '.[dev]'
    cp pyproject.toml "$venv/installed-pyproject"
fi
export PATH="$venv/bin:$PATH"
unset PYTHONDONTWRITEBYTECODE # Each module that is used is compiled once, not by every process.

case " $* " in *" --agents "*) python -m tests.agents.installed ;; esac

python -m tests.support.forges.fetched || say "Some tests of posting will skip." &
{
    # A seat in the sandbox cannot save bytecode, so what seats load is compiled here too.
    python -m compileall dao_core dao_tmux
    python -c 'import acp, dao_tmux.agents.api.conversation, anthropic, openai'
    pytest --collect-only
} >/dev/null 2>&1 &
python -m tests.script.check &
script_check=$!

ruff check .
ruff format --check .
mypy
lint-imports
wait "$script_check" # Unlike a bare `wait`, this fails if the job did.
wait
pytest -n 4 --dist worksteal "$@"

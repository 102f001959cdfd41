# shellcheck shell=bash
# Set-up shared by examples/quickstart.sh and tests/run.sh. Source it; it works in bash 3.2.

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "$*"
    exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# Never prompts: without root or passwordless sudo, it fails.
as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    else
        have sudo && sudo -n "$@"
    fi
}

# Prints the command with which this machine installs packages.
installer() {
    if have apt-get; then echo "apt-get install -y"
    elif have dnf; then echo "dnf install -y"
    elif have apk; then echo "apk add"
    elif have pacman; then echo "pacman -S --needed --noconfirm"
    elif have brew; then echo "brew install"
    else return 1
    fi
}

install_package() {
    local install
    install=$(installer) || return 1
    if [ "$install" = "brew install" ]; then
        NONINTERACTIVE=1 brew install "$1"
        return
    fi
    # A fresh image has no package lists. If refreshing them fails, old ones may still do.
    if have apt-get; then as_root apt-get update -qq || true; fi
    # shellcheck disable=SC2086  # $install is a command and its options
    as_root env DEBIAN_FRONTEND=noninteractive $install "$1"
} </dev/null >&2

how_to_install() {
    local install
    install=$(installer) || true
    case "$install" in
        "") echo "Install $1 with your package manager (on macOS, Homebrew: brew install $1)." ;;
        brew*) echo "Install it with: brew install $1" ;;
        *) echo "Install it with: sudo $install $1" ;;
    esac
}

# Succeeds if the program is there, or could be installed.
ensure_program() {
    have "$1" && return
    say "$1 is missing; trying to install it."
    install_package "$1" && have "$1"
}

find_python() {
    local name
    for name in python3 python3.14 python3.13 python3.12 python3.11 python3.10 python; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    return 1
}

make_venv() {
    local python package
    python=$(find_python) || fail "dao needs Python 3.10 or newer. Install it and put it on PATH."
    # Debian and Ubuntu ship the part of venv that installs pip as a separate package.
    if ! "$python" -c 'import ensurepip, venv' 2>/dev/null; then
        package=$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')
        say "$package is missing; trying to install it."
        install_package "$package" ||
            fail "Python cannot make a virtual environment. $(how_to_install "$package")"
    fi
    "$python" -m venv --clear "$1" || fail "Could not make a virtual environment in $1."
}

pip_install() {
    local venv=$1
    shift
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@" ||
        fail "pip could not install dao. Fix the cause shown above and run this again."
}

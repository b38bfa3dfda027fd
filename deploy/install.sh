#!/bin/bash
# Install, upgrade or remove the Calibrair gateway as a systemd service. Config and state are never overwritten.
set -euo pipefail
umask 022

readonly PREFIX=/opt/calibrair
readonly CURRENT=$PREFIX/current
readonly CONFIG_DIR=/etc/calibrair
readonly STATE_DIR=/var/lib/calibrair
readonly UNIT_DIR=/usr/local/lib/systemd/system
readonly COMMAND=/usr/local/bin/gateway
readonly PYTHON=/usr/bin/python3
CHECKOUT=$(dirname "$(dirname "$(realpath "$0")")")
readonly CHECKOUT
export CALIBRAIR_CONFIG=$CONFIG_DIR/config.yaml

usage() {
    cat <<EOF
Usage: sudo $0 [WHEEL]      install or upgrade, from this checkout or from a wheel
       sudo $0 --uninstall  remove the program, and keep $CONFIG_DIR and $STATE_DIR
EOF
}

fail() {
    echo "Error: $*" >&2
    exit 1
}

# A 32-bit Raspberry Pi OS boots a 64-bit kernel on a Pi 4 or 5, so uname cannot tell.
is_32_bit() { [[ $(dpkg --print-architecture) == armhf ]]; }

# It is not while an image is being prepared in a chroot.
systemd_is_running() { [[ -d /run/systemd/system ]]; }

service_is() { systemd_is_running && systemctl --quiet "is-$1" calibrair; }

command_is_ours() { grep -qsF "$CURRENT" "$COMMAND"; }

take_lock() {
    ((EUID == 0)) || fail "this needs root; run it with sudo"
    mkdir -p "$PREFIX"
    exec {lock}<"$PREFIX"
    flock --nonblock "$lock" || fail "another install.sh is running; wait until it has finished"
}

check_machine() {
    type dpkg systemctl &>/dev/null || fail "this needs Raspberry Pi OS, Debian or Ubuntu, with systemd"
    [[ $(uname -m) != armv6l ]] || fail "no TFLite runtime supports a Pi 1 or the first Pi Zero; use a later model"
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "this needs Python 3.11 or later; use Raspberry Pi OS 12 (Bookworm) or later"
    if is_32_bit && [[ $("$PYTHON" --version) != "Python 3.11."* ]]; then
        fail "the 32-bit TFLite runtime needs Python 3.11; use the 64-bit Raspberry Pi OS, or the 32-bit Bookworm"
    fi
    [[ ! -e $COMMAND ]] || command_is_ours || fail "$COMMAND belongs to another program; move it away"
}

add_packages() {
    local package missing=()
    for package; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>&1) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    apt-get update
    apt-get install --yes --no-install-recommends "${missing[@]}"
}

# A release is a virtual environment and its units. It is built beside the one that serves.
build_release() {
    local release=$1 source=$2 pip=(-m pip)
    if is_32_bit; then
        # PyPI has no 32-bit wheels of these two, and pip would choose the TFLite runtime by the kernel.
        add_packages python3-venv python3-numpy python3-yaml
        "$PYTHON" -m venv --system-site-packages "$release"
        pip=(-c 'import platform, runpy; platform.machine = lambda: "armv7l"; runpy.run_module("pip", {}, "__main__")')
    else
        add_packages python3-venv
        "$PYTHON" -m venv "$release"
    fi
    "$release/bin/python" -I "${pip[@]}" install --quiet --no-cache-dir --only-binary :all: "$source" ||
        fail "pip could not install $source; the installed gateway, if any, is unchanged"
    "$release/bin/python" -I -c 'import gateway.daemon' ||
        fail "the new release does not run on this machine; the installed gateway, if any, is unchanged"
    install -D --mode 644 --target-directory "$release/systemd" "$CHECKOUT"/systemd/*.service
}

add_what_is_missing() {
    local release=$1
    getent group calibrair >/dev/null || groupadd --system calibrair
    getent passwd calibrair >/dev/null ||
        useradd --system --gid calibrair --home-dir "$STATE_DIR" --no-create-home --shell /usr/sbin/nologin calibrair
    [[ -e $STATE_DIR ]] || install -d --mode 750 --owner calibrair --group calibrair "$STATE_DIR"
    # These two are closed even if they were there, since the files in them may have been copied in with any mode.
    install -d --mode 750 --group calibrair "$CONFIG_DIR"
    install -d --mode 700 "$CONFIG_DIR/secrets"
    mkdir -p "$CONFIG_DIR/models"
    # With this link, a config from another machine works as it is: the default state_dir lies beside the config.
    [[ -e $CONFIG_DIR/state ]] || ln -sfT "$STATE_DIR" "$CONFIG_DIR/state"
    [[ -e $CALIBRAIR_CONFIG ]] || "$release/bin/gateway" init >/dev/null
    install -D --mode 755 /dev/stdin "$COMMAND" <<EOF
#!/bin/sh
CALIBRAIR_CONFIG=\${CALIBRAIR_CONFIG:-$CALIBRAIR_CONFIG} exec $CURRENT/bin/gateway "\$@"
EOF
}

switch_to() {
    install -D --mode 644 --target-directory "$UNIT_DIR" "$1"/systemd/*.service
    [[ -e $CURRENT ]] || systemctl --quiet enable calibrair
    sync --file-system "$1" # or a power cut could leave the link pointing at empty files
    ln -sfT "$1" "$CURRENT.new"
    mv -T "$CURRENT.new" "$CURRENT"
    sync --file-system "$1"
    if systemd_is_running; then systemctl daemon-reload; fi
}

replace_running_release() {
    local release=$1 previous
    previous=$(realpath "$CURRENT")
    "$release/bin/gateway" check >/dev/null ||
        fail "the new release refuses the config, so the old one keeps running; correct it and run this again"
    trap '' HUP INT TERM # from here on, a dropped SSH connection must not keep the old release from coming back
    switch_to "$release"
    if ! systemctl --quiet restart calibrair; then
        switch_to "$previous"
        systemctl restart calibrair
        fail "the new release did not start, so the old one is running again; see: journalctl -u calibrair"
    fi
}

remove_unused_releases() {
    local release
    for release in "$PREFIX"/release-*; do
        [[ $release -ef $CURRENT ]] || rm -rf "$release"
    done
}

install_or_upgrade() {
    local source=$1 release
    check_machine
    take_lock
    trap remove_unused_releases EXIT
    release=$(mktemp --directory "$PREFIX/release-XXXXXX")
    chmod 755 "$release"
    echo "Installing from $source. On a Pi this takes a few minutes."
    build_release "$release" "$source"
    add_what_is_missing "$release"

    if service_is active; then
        replace_running_release "$release"
    elif [[ -e $CURRENT ]] && ! service_is failed; then
        switch_to "$release" # the operator has stopped it, so it stays stopped
    else
        switch_to "$release"
        if systemd_is_running && "$COMMAND" check --refuse-simulated &>/dev/null; then
            systemctl start calibrair
        fi
    fi

    echo "Installed $("$COMMAND" --version)."
    if service_is active; then
        echo "It is running. See: sudo gateway status"
    else
        echo "It is not running. Edit $CALIBRAIR_CONFIG, then: sudo gateway check && sudo systemctl start calibrair"
    fi
}

uninstall() {
    take_lock
    if [[ -e $UNIT_DIR/calibrair.service ]]; then
        if systemd_is_running; then systemctl stop calibrair calibrair-clock; fi
        if service_is failed; then systemctl reset-failed calibrair; fi
        systemctl --quiet disable calibrair
    fi
    if command_is_ours; then rm "$COMMAND"; fi
    rm -rf "$UNIT_DIR"/calibrair{,-clock}.service "$CURRENT" "$CURRENT.new" "$PREFIX"/release-*
    rmdir --ignore-fail-on-non-empty "$PREFIX"
    if systemd_is_running; then systemctl daemon-reload; fi
    echo "Removed the program. $CONFIG_DIR, $STATE_DIR and the user calibrair are kept."
}

case $#:${1-} in
0:) install_or_upgrade "$CHECKOUT" ;;
1:--uninstall) uninstall ;;
1:-h | 1:--help) usage ;;
1:*.whl)
    [[ -f $1 ]] || fail "there is no file $1"
    install_or_upgrade "$(realpath "$1")"
    ;;
*)
    usage >&2
    exit 2
    ;;
esac

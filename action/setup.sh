#!/usr/bin/env bash
# Installs the packages that fuzzmend needs and this machine lacks.
#   setup.sh [PACKAGE...]   those of fuzzmend, and any further ones
#   setup.sh --tests        those of `make test` too
#   setup.sh --llvm-home    prints the folder of the LLVM that AFL++ was built for
set -euo pipefail

product=(afl++ age bubblewrap gdb make cmake ninja-build meson autoconf automake autopoint libtool pkg-config
    g++ libc6-dev git ca-certificates unzip zip libglib2.0-dev libcjson-dev libsqlite3-dev libgit2-dev
    libcurl4-openssl-dev libyaml-dev libarchive-dev libmicrohttpd-dev libsodium-dev)
tests=(python3-pytest python3-pytest-xdist python3-jsonschema python3-yaml python3-venv
    python3-selenium chromium chromium-driver iproute2 sqlite3 cmark-gfm openssh-client python3-nacl zstd
    scons premake4)

llvm_major() {
    afl-clang-fast --version 2>/dev/null | sed -n 's/.*clang version \([0-9]*\).*/\1/p' | head -n 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_missing() {
    local present missing=() package
    present=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' |
        sed -n 's/^installed / /p' | tr ',' ' ')
    for package; do
        [[ $present == *" $package "* ]] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "fuzzmend setup: installing ${missing[*]}"
    as_root apt-get -qq -o Acquire::Retries=3 update ||
        echo "fuzzmend setup: some package lists could not be updated; trying with the others" >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3 \
        -o DPkg::Lock::Timeout=120 install -y --no-install-recommends -- "${missing[@]}" >/dev/null
}

if [ "${1:-}" = --llvm-home ]; then
    echo "/usr/lib/llvm-$(llvm_major)"
    exit
fi
if ! command -v dpkg-query >/dev/null; then
    echo "fuzzmend setup: this is not Debian or Ubuntu. Install the equivalents of: ${product[*]}" >&2
    exit 3
fi
if [ "${1:-}" = --tests ]; then
    shift
    product+=("${tests[@]}")
fi
for package; do
    if ! [[ $package =~ ^[a-z0-9][a-z0-9+.-]*[a-z0-9+]$ ]]; then
        printf 'fuzzmend setup: %q is not a package name\n' "$package" >&2
        exit 2
    fi
done

install_missing "${product[@]}" "$@"
major=$(llvm_major)
install_missing "clang-$major" "llvm-$major" "lld-$major" "libclang-$major-dev" "libclang-rt-$major-dev"

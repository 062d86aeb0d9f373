#!/bin/bash
# What the scripts of the build systems share. It comes before each of them.

# Configures into a folder, again without what `without_extras` names if that fails.
configure_or_less() {
    local settings
    configure && return
    mapfile -t settings < <(without_extras)
    rm -rf "$1"
    configure "${settings[@]}"
}

# A Makefile that ignores DESTDIR usually heeds a prefix.
install_with_make() {
    run_make -i -k install DESTDIR="$FUZZMEND_STAGE"
    [ ! -d "$FUZZMEND_STAGE" ] || return 0
    mkdir -p "$FUZZMEND_STAGE"/usr/local/{bin,include,lib}
    run_make -i -k install prefix="$FUZZMEND_STAGE/usr/local" PREFIX="$FUZZMEND_STAGE/usr/local"
}

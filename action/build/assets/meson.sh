#!/bin/bash
# One step of a Meson build.
tree=$FUZZMEND_TREE/build

configure() {
    meson setup "$tree" -Db_lundef=false -Db_pch=false -Dwerror=false "$@"
}

# Tests, examples, manuals and bindings often need what the library does not.
without_extras() {
    cat meson_options.txt meson.options 2>/dev/null | tr -d '\n\r\t ' | sed 's/option(/\n/g' |
        grep -iE "^'[^']*(test|example|demo|bench|doc|man|introspection|vapi)" |
        sed -nE "s/^'([^']+)'.*type:'boolean'.*/-D\1=false/p; s/^'([^']+)'.*type:'feature'.*/-D\1=disabled/p"
}

case $1 in
configure) configure_or_less "$tree" ;;
build) ninja -C "$tree" -k 0 -j"$FUZZMEND_JOBS" ;;
install) meson install -C "$tree" --no-rebuild --tags devel --destdir "$FUZZMEND_STAGE" ;;
test)
    meson introspect "$tree" --tests | grep -q '"name"' || exit "$FUZZMEND_NO_TESTS"
    meson test -C "$tree" --num-processes "$FUZZMEND_JOBS" --print-errorlogs
    ;;
esac

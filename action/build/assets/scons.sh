#!/bin/bash
# One step of an SCons build. SCons hands its tools none of our environment, unless it is made to.
site=$FUZZMEND_TREE/scons

case $1 in
configure)
    mkdir -p "$site"
    cat >"$site/site_init.py" <<'END'
import os
import SCons.Platform.posix as posix

generate = posix.generate

def with_our_environment(env):
    generate(env)
    env["ENV"].update({name: value for name, value in os.environ.items() if name.startswith(("FUZZMEND", "PATH"))})

posix.generate = with_our_environment
END
    scons --version
    ;;
build) scons -k -j"$FUZZMEND_JOBS" --site-dir="$site" --site-dir=site_scons 2>/dev/null || scons -k --site-dir="$site" ;;
test) exit "$FUZZMEND_NO_TESTS" ;;
esac

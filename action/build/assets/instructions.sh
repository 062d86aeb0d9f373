#!/bin/bash
# One step of a build by the commands of the project's own workflow or README.
export GITHUB_WORKSPACE=$PWD MAKEFLAGS="-k -j$FUZZMEND_JOBS"

# Where the commands ran make, or had CMake write for it.
in_build_folder() {
    local file
    file=$(find . -maxdepth 3 -name CMakeCache.txt -print -quit)
    cd "$(dirname "${file:-.}")" && [ -e Makefile ]
}

case $1 in
build) bash -c "$2" || MAKEFLAGS=-k bash -c "$2" ;;
install) in_build_folder && make -i install DESTDIR="$FUZZMEND_STAGE" ;;
test)
    in_build_folder || exit "$FUZZMEND_NO_TESTS"
    for goal in check test; do
        make -n "$goal" >/dev/null 2>&1 && exec make "$goal"
    done
    exit "$FUZZMEND_NO_TESTS"
    ;;
esac

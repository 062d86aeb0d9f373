#!/bin/bash
# One step of a build with a handwritten Makefile.

has_goal() {
    ! make -n "$1" 2>&1 | grep -qE "No rule to make target '$1'|Nothing to be done for '$1'"
}

case $1 in
build)
    # The second pass is for Makefiles that do not state all that a parallel build must know.
    make -k -j"$FUZZMEND_JOBS" || make -k || exit
    # Some only print help unless they are given a goal.
    [ -s "$FUZZMEND_TRACE" ] || ! has_goal all || make -k all
    ;;
install) make -i -k install DESTDIR="$FUZZMEND_STAGE" ;;
test)
    for goal in check test tests; do
        has_goal "$goal" || continue
        make -k "$goal"
        exit
    done
    exit "$FUZZMEND_NO_TESTS"
    ;;
esac

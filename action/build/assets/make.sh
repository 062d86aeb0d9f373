#!/bin/bash
# One step of a build with a handwritten Makefile, which the second argument may name.
file=$2

run_make() {
    make ${file:+-f "$file"} "$@"
}

has_goal() {
    ! run_make -n "$1" 2>&1 | grep -qE "No rule to make target '$1'|Nothing to be done for '$1'"
}

# The second pass is for Makefiles that do not state all that a parallel build must know.
build() {
    run_make -k -j"$FUZZMEND_JOBS" "$@" || run_make -k "$@"
}

case $1 in
build)
    build
    status=$?
    # Some only print help unless they are given a goal.
    for goal in linux generic unix posix gcc all default lib static; do
        [ ! -s "$FUZZMEND_TRACE" ] || break
        has_goal "$goal" || continue
        build "$goal"
        status=$?
    done
    exit $status
    ;;
install) install_with_make ;;
test)
    for goal in check test tests; do
        has_goal "$goal" || continue
        run_make -k "$goal"
        exit
    done
    exit "$FUZZMEND_NO_TESTS"
    ;;
esac

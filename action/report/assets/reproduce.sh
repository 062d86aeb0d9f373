#!/bin/sh
# Reproduces finding {{ID}} with clang alone: sh reproduce.sh CHECKOUT
#
# This builds and runs the checkout and the harness with no sandbox. It writes only to a temporary
# folder. Exit status: 0 no failure, 1 the input fails, 2 wrong usage, 3 the build failed.

if [ $# -ne 1 ] || [ ! -d "$1" ]; then
    echo "Usage: sh $0 CHECKOUT, where CHECKOUT is the folder of the project's source" >&2
    exit 2
fi
bundle=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
SRC=$(CDPATH='' cd -- "$1" && pwd)
HARNESS=$bundle/'{{HARNESS}}'
DRIVER=$bundle/driver.c
export SRC HARNESS DRIVER

scratch=$(mktemp -d) || exit 3
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 3

if ! sh -e "$bundle/build.sh"; then
    echo "The build failed. Is $SRC the project's source, at the commit of the finding?" >&2
    exit 3
fi

# Sanitizers before LLVM 18 cannot start under wide address randomisation. A container may refuse this.
launch() { if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi; }

# Later options win, so those of the caller stay in force.
export ASAN_OPTIONS="handle_abort=1:handle_sigill=1:detect_stack_use_after_return=1:\
max_allocation_size_mb={{MEGABYTES}}:hard_rss_limit_mb={{MEGABYTES}}:${ASAN_OPTIONS:-}"
export MSAN_OPTIONS="handle_abort=1:${MSAN_OPTIONS:-}"
export UBSAN_OPTIONS="print_stacktrace=1:${UBSAN_OPTIONS:-}"
launch ./reproducer "$bundle/input" '{{SECONDS}}' 2>report
status=$?
cat report >&2

# UndefinedBehaviorSanitizer reports and goes on, so the status alone does not tell.
if [ "$status" -ne 0 ] || grep -q ': runtime error: ' report; then
    echo "The input fails." >&2
    exit 1
fi
echo "The input ran cleanly." >&2

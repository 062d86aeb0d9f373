#!/bin/bash
# One step of a build that is a single command.

case $1 in
build) bash -c "$2" ;;
test) exit "$FUZZMEND_NO_TESTS" ;;
esac

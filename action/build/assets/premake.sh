#!/bin/bash
# One step of a premake build, which writes Makefiles where its script says.
stamp=$FUZZMEND_TREE/premake

case $1 in
configure)
    touch "$stamp"
    if [ -e premake5.lua ] && command -v premake5; then
        premake5 gmake2 || premake5 gmake
    else
        premake4 gmake
    fi
    ;;
build)
    file=$(find . -name Makefile ! -empty ! -type l -newer "$stamp" -printf '%d %h\n' | sort -n | head -n 1)
    make -C "${file#* }" -k -j"$FUZZMEND_JOBS"
    ;;
test) exit "$FUZZMEND_NO_TESTS" ;;
esac

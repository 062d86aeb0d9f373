#!/bin/sh
# Runs a test program that was built with capture.c, and before it the server that it talks to.
# Arguments: the folder of its source, the file for seeds, the program, and the server or nothing.
exec >/dev/null 2>&1

# Tests read samples from their own folder, and write there too.
mkdir /tmp/test && cd /tmp/test || exit
cp -Rs "$1/." .
export srcdir="$1"

if [ -n "$4" ]; then
    "$4" "$2" &
    sleep 0.3
fi
"$3" "$2" >"$2.output"

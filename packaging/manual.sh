#!/bin/sh
# Prints the manual page: fuzzmend.1.in, with each command's --help in the place of @COMMANDS@.
set -eu
template=$(dirname "$0")/fuzzmend.1.in

sed "/@COMMANDS@/,\$d; s/@VERSION@/$("$1" --version)/" "$template"
for command in $("$1" --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p'); do
    "$1" "$command" --help | sed -E '/^(Options:)?$/d; s/\\/\\e/g; s/-/\\-/g
        s/^Usage: (.*)/.SS \1/
        s/^  (\\-[^ ]+( [^ ]+)?)  +/.TP\n.B \1\n\\\&/'
done
sed '1,/@COMMANDS@/d' "$template"

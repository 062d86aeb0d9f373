#!/bin/bash
# Prints -lNAME for the machine's libraries that define the symbols given: for each, the smallest.

for library in /usr/lib/*-linux-gnu/lib*.so /usr/lib/lib*.so; do
    [ -e "$library" ] && [ "$(stat -Lc %s "$library")" -lt 20000000 ] && echo "$library"
done | xargs ls -LSr | xargs nm -AD --defined-only --format=posix 2>/dev/null |
    awk -v names="$*" '
        BEGIN { for (n = split(names, list, " "); n; n--) wanted[list[n]] }
        { sub(/@.*/, "", $2) }
        $2 in wanted { delete wanted[$2]; gsub(/.*\/lib|\.so:$/, "", $1); print "-l" $1 }'

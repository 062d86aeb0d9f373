#!/bin/sh
# Prints assembly that embeds the given files as the table that asset.c reads.
set -eu
echo '.section .rodata'
index=0
for file; do
    name=$(echo "${file#action/}" | sed 's|/assets/|/|')
    printf 'name%d: .asciz "%s"\ndata%d: .incbin "%s"\n.byte 0\n' "$index" "$name" "$index" "$file"
    index=$((index + 1))
done
printf '.section .data.rel.ro,"aw"\n.balign 8\n.globl fm_asset_table\nfm_asset_table:\n'
while [ "$index" -gt 0 ]; do
    printf '.quad name%d, data%d\n' "$(($# - index))" "$(($# - index))"
    index=$((index - 1))
done
printf '.quad 0, 0\n.section .note.GNU-stack,"",%%progbits\n'

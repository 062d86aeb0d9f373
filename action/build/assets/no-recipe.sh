#!/bin/sh
echo "The program that this finding's harness runs is no longer part of the project's build." >&2
exit 1

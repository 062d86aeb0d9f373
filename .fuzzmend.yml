# How fuzzmend fuzzes its own parsers.
build-command: make -j "$(nproc)" programs BUILD=fuzzed CFLAGS=-O0 WERROR=
generate: never
exclude-paths: [examples, tests/bench, tests/projects, tests/unit, action/runtime, "action/*/assets"]

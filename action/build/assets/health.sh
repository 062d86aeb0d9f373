#!/bin/bash
# One check of the toolchain, in an empty folder. Prints a detail if it passes.
set -eo pipefail
echo 'int main(void) { return 0; }' >empty.c

version() {
    "$1" --version | sed -n 1p
}

case $1 in
clang)
    clang -c empty.c
    echo '#include <string>' | clang++ -xc++ -fsyntax-only -
    version clang
    ;;
lld)
    clang -fuse-ld=lld empty.c
    version ld.lld
    ;;
sanitizers)
    clang -fuse-ld=lld -fsanitize=address,undefined empty.c
    ASAN_OPTIONS=detect_leaks=0 ./a.out
    ;;
leaks)
    echo 'void *malloc(unsigned long); int main(void) { for (int i = 0; i < 9; i++) malloc(9); }' >leak.c
    clang -w -fuse-ld=lld -fsanitize=address leak.c
    ASAN_OPTIONS=symbolize=0 ./a.out 2>report || true
    grep -q 'detected memory leaks' report || { cat report >&2 && false; }
    ;;
symbolizer)
    clang -g -fuse-ld=lld empty.c
    llvm-symbolizer --obj=a.out "0x$(llvm-nm a.out | sed -n 's/ T main$//p')" | grep empty.c >/dev/null
    ;;
coverage)
    clang -fuse-ld=lld -fprofile-instr-generate -fcoverage-mapping empty.c
    ./a.out
    llvm-profdata merge default.profraw -o profile
    llvm-cov export -format=lcov -instr-profile=profile a.out | grep '^DA:1,1' >/dev/null
    ;;
afl)
    AFL_QUIET=1 afl-clang-fast -fuse-ld=lld empty.c
    afl-showmap -q -t 10000 -o map -- ./a.out >&2
    [ -s map ]
    { afl-fuzz -h || true; } | grep -oE 'afl-fuzz\+\+[0-9.]+[a-z]' | sed -n 1p
    ;;
libfuzzer)
    echo 'int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return 0; }' >harness.c
    clang -fuse-ld=lld -fsanitize=fuzzer harness.c
    ./a.out -runs=10
    ;;
meson)
    ninja --version >/dev/null
    version meson
    ;;
autotools)
    for tool in automake libtoolize pkg-config; do version "$tool" >/dev/null; done
    version autoconf
    ;;
*) version "$1" ;;
esac

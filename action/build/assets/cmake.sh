#!/bin/bash
# One step of a CMake build.
tree=$FUZZMEND_TREE/build

configure() {
    cmake -S . -B "$tree" -G "Unix Makefiles" -Wno-dev --no-warn-unused-cli \
        -DCMAKE_AR="$(command -v ar)" -DCMAKE_POLICY_VERSION_MINIMUM=3.5 \
        -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON "$@"
}

# Tests, examples and manuals often need what the library does not.
without_extras() {
    {
        echo BUILD_TESTING
        grep -rhoiE --include=CMakeLists.txt --include='*.cmake' 'option *\( *\w+' . | sed 's/.*( *//'
    } | grep -iE 'test|example|sample|demo|bench|doc|manpage' | sort -u |
        sed -E '/DISABLE|SKIP|(^|_)NO_|WITHOUT/I { s/.*/-D&=ON/; b }; s/.*/-D&=OFF/'
}

case $1 in
configure) configure_or_less "$tree" ;;
build) make -C "$tree" -k -j"$FUZZMEND_JOBS" ;;
install) DESTDIR=$FUZZMEND_STAGE cmake --install "$tree" ;;
test)
    ctest --test-dir "$tree" -N | grep -q 'Total Tests: [1-9]' || exit "$FUZZMEND_NO_TESTS"
    ctest --test-dir "$tree" -j"$FUZZMEND_JOBS" --output-on-failure
    ;;
esac

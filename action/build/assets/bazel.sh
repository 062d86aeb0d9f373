#!/bin/bash
# One step of a Bazel build. Its actions run in place, and get our compiler and its variables.

case $1 in
configure) bazel --version ;;
build)
    CC=$(command -v clang) bazel --batch --output_user_root="$FUZZMEND_TREE/bazel" build --keep_going \
        --spawn_strategy=local --jobs="$FUZZMEND_JOBS" --action_env=PATH --action_env=FUZZMEND_TRACE \
        --repo_env=BAZEL_USE_CPP_ONLY_TOOLCHAIN=1 --symlink_prefix=/ --test_size_filters= --build_tests_only=false //...
    ;;
test) exit "$FUZZMEND_NO_TESTS" ;;
esac

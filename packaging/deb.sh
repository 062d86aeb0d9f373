#!/usr/bin/env bash
# Makes a .deb for this distribution from the files below FOLDER/debian/fuzzmend.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
cd "$1"
version=$2
tree=debian/fuzzmend

llvm=$("$here/../action/setup.sh" --llvm-home | sed 's/.*-//')
mapfile -t programs < <(find "$tree/usr/lib" -type f -executable)
strip "${programs[@]}"
gzip -9n "$tree/usr/share/man/man1/fuzzmend.1"
mv "$tree/usr/share/doc/fuzzmend/LICENSE" "$tree/usr/share/doc/fuzzmend/copyright"
mkdir -p "$tree/DEBIAN"
touch debian/control
libraries=$(dpkg-shlibdeps -O "${programs[@]}" | sed 's/^shlibs:Depends=//')

cat >"$tree/DEBIAN/control" <<CONTROL
Package: fuzzmend
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The fuzzmend authors
Section: devel
Priority: optional
Depends: $libraries, afl++, age, bubblewrap, gdb, git, make, g++, clang-$llvm, llvm-$llvm, lld-$llvm, libclang-rt-$llvm-dev
Recommends: cmake, ninja-build, meson, autoconf, automake, autopoint, libtool, pkg-config, unzip, zip
Description: continuous fuzzing for C and C++ projects
 Builds a project, writes harnesses, fuzzes them with AFL++ and libFuzzer,
 tells new crashes from known ones, and proposes checked patches.
CONTROL
dpkg-deb --root-owner-group --build "$tree" ..

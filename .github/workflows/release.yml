name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']

permissions:
  contents: read

jobs:
  # Each image has another libgit2 and LLVM, so each gets a package of its own.
  package:
    strategy:
      matrix:
        image: [ubuntu-24.04, ubuntu-26.04]
    runs-on: ${{ matrix.image }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: The tag names the Makefile's version
        run: test "$GITHUB_REF_NAME" = "v$(make -s print-VERSION)"
      - run: make deb
      - name: The package installs and works
        run: |
          sudo apt-get install -y ./build/*.deb
          action/steps/allow-sandbox.sh
          fuzzmend doctor
          for package in build/*.deb; do mv "$package" "${package%.deb}_$IMAGE.deb"; done
        env:
          IMAGE: ${{ matrix.image }}
      - uses: actions/upload-artifact@v7
        with:
          name: package-${{ matrix.image }}
          path: build/*.deb
          if-no-files-found: error

  release:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: package-*
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.deb
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
      # No release breaks a workflow, so the tag that workflows name follows every one.
      - name: Move v1 here
        run: |
          gh api -X PATCH "repos/$GH_REPO/git/refs/tags/v1" -f "sha=$GITHUB_SHA" -F force=true ||
            gh api "repos/$GH_REPO/git/refs" -f ref=refs/tags/v1 -f "sha=$GITHUB_SHA"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

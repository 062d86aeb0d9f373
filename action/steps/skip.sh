#!/usr/bin/env bash
# Passes a pull request that changes nothing which a build reads, before anything is installed.
# shellcheck source=action/steps/common.sh
source "$(dirname "$0")/common.sh"

CODE='\.([chs]|cc|hh|[ch](pp|xx|\+\+)|sx|asm|inc|inl|ipp|tcc|def|[ly]+)$'
SCRIPTS='\.(in|am|ac|m4|mk|mak|make|cmake|sh|bzl|bazel|lua|wrap|options|dict)$|(^|/)((gnu)?makefile[^/]*|configure|cmakelists\.txt|meson[._][a-z.]+|scons[a-z]+|build|workspace|dockerfile|\.gitmodules)$'
PROSE='\.(md|rst|adoc|html|png|jpg|svg|pdf)$|(^|/)(readme|license|licence|copying|news|changelog|changes|authors)(\.txt)?$'
OURS='fuzz|(^|/)(seeds|corpus)/'
MOST_FILES=300

git() {
    command git -c 'safe.directory=*' -c core.quotePath=false "$@"
}

# Whether a build script names the file or its extension, or a source includes it.
is_read() {
    local name=${1##*/}
    git grep -hIiE '^\s*(#\s*(include|embed)|\.incbin)' | grep -F -- "$name" >/dev/null && return
    [[ ! ${1,,} =~ $PROSE ]] && grep -qF -e "$name" -e "*.${name##*.}" "$job/scripts"
}

may_matter() {
    [[ ${1,,} =~ $CODE|$SCRIPTS|$OURS ]] || [ -d "$1" ] || [ -L "$1" ] || is_read "$1" ||
        { [[ $1 = .github/* ]] && grep -qsi fuzzmend "$1"; }
}

if [[ $GITHUB_EVENT_NAME != pull_request* ]] || ! given base || given shard || given no-fuzz ||
    [ -n "${list[crashes]}${list[seeds]}${list[dict]}" ] || [ "${setting[fail-on],,}" = any ]; then
    exit 0
fi
cd -- "${setting[source]}"
cd -- "$(git rev-parse --show-toplevel 2>/dev/null || echo .)"
# An earlier step may have edited the checkout, so it is the working tree that is compared.
git diff -z --name-only --no-renames "${setting[base]}" -- >"$job/changed" 2>/dev/null || exit 0
mapfile -d '' changed <"$job/changed"
[ ${#changed[@]} -le $MOST_FILES ] || exit 0
{
    printf '%s\n' "${setting[build-command]}"
    git ls-files -z | { grep -ziE "$SCRIPTS|^\.fuzzmend\.yml$" || true; } | xargs -0r cat -- 2>/dev/null || true
} >"$job/scripts"
for file in "${changed[@]}"; do
    ! may_matter "$file" || exit 0
done

reason="Nothing was fuzzed: none of the files that this pull request changes (${#changed[@]}) is compiled, or named by a source or a build script."
annotate notice "$reason"
! given summary || printf '## fuzzmend passed\n\n%s\n' "$reason" >>"$GITHUB_STEP_SUMMARY"
remember STATUS 0
output count 0
output skipped true

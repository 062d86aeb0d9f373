# shellcheck shell=bash
# Completes fuzzmend's commands and options, as its own --help lists them.
_fuzzmend() {
    local current=${COMP_WORDS[COMP_CWORD]} words
    if [ "$COMP_CWORD" = 1 ]; then
        words=$("$1" --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p')
    elif [[ $current == -* ]]; then
        words=$("$1" help "${COMP_WORDS[1]}" 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$current")
}
complete -o default -F _fuzzmend fuzzmend

# Completion of the quoin command in bash. It reads the command's own help, so it is never behind.
# shellcheck shell=bash
_quoin() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices='' help
    local program=${COMP_WORDS[0]/#\~/$HOME}
    if ((COMP_CWORD == 1)); then
        choices="$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
        choices+=' --help --version'
    elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || help=
        if [[ $help != *"  $before "[[:upper:]]* ]]; then
            choices=$(sed -n 's/^  \(--[a-z-]*\).*/\1/p' <<<"$help")
        fi
    fi
    # shellcheck disable=SC2207 # No choice has a space or a wildcard.
    COMPREPLY=($(compgen -W "$choices" -- "$word")) || true
}

complete -o default -F _quoin quoin

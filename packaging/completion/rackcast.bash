# Completion for bash. The program says what may come next.
# shellcheck shell=bash

_rackcast() {
    local cur prev words cword split kind word
    _init_completion -s || return
    local before=("${words[@]:1:cword-1}")
    [[ $split == true ]] && before+=("$prev")
    {
        read -r kind
        while IFS=$'\t' read -r word _; do
            COMPREPLY+=("$word")
        done
    } < <("${words[0]/#\~/$HOME}" --complete "${before[@]}" "$cur" 2>/dev/null)
    [[ ${#COMPREPLY[@]} -eq 1 && ${COMPREPLY[0]} == *[.=] ]] && compopt -o nospace
    case $kind in
    files) _filedir ;;
    folders) _filedir -d ;;
    esac
}

complete -F _rackcast rackcast

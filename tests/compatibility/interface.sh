#!/usr/bin/env bash
# Prints the names that users depend on, one to a line. Usage: interface.sh PROGRAM
set -euo pipefail
export LC_ALL=C

{
    for command in $("$1" --help | sed -nE '/^Commands:/,/^$/ s/^  ([a-z-]+) .*/\1/p'); do
        echo "command $command"
        "$1" "$command" --help | sed -n '/^Options:/,$p' | grep -oE -- '^  (-[a-z], )?--[a-z-]+' | tr , '\n' |
            sed "s/^ */flag $command /"
    done
    "$1" explain --markdown | awk -F '`' '/^## / { split(tolower($0), heading, " ") }
        /^### / { heading[2] = "column of " substr($0, 5) ":" } /^\| `/ { print heading[2], $2 }'
} | sort -u

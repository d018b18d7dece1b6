printf '%s\n' "$1" | tr ' ' '-'

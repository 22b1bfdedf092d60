#compdef rackcast
# Completion for zsh. The program says what may come next.

local -a before=("${(@Q)words[2,CURRENT-1]}") lines whole partial
local line entry found=1
compset -P 1 '--[^=]#=' && before+=("${IPREFIX%=}")
lines=("${(@f)$(${~words[1]} --complete "${before[@]}" "$PREFIX" 2>/dev/null)}")
for line in "${(@)lines[2,-1]}"; do
    entry=${${line%$'\t'}/$'\t'/:}
    [[ ${line%%$'\t'*} == *[.=] ]] && partial+=("$entry") || whole+=("$entry")
done
_describe rackcast whole -- partial -S '' && found=0
case $lines[1] in
files) _files && found=0 ;;
folders) _files -/ && found=0 ;;
esac
return found

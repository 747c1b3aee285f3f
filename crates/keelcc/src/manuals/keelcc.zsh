#compdef keelcc
# Completion of keelcc for zsh. A word that is no option is a file.

if [[ $PREFIX != -* ]] || compset -P 1 '*=' || compset -P '-[ILB]'; then
    _files
    return
fi
local line name
local -a whole unfinished
for line in ${(f)"$($words[1] ${(M)words[2,CURRENT-1]:#--target=*} --completion-with-help=$PREFIX 2>/dev/null)"}; do
    name=${line%%$'\t'*}
    line=${name//:/\\:}:${line#*$'\t'}
    if [[ $name == *[=,-] ]]; then unfinished+=($line); else whole+=($line); fi
done
_describe option whole -- unfinished -S ''

# Completion of keelcc for bash. A word that is no option is a file.
_keelcc() {
    local before=${COMP_LINE:0:COMP_POINT} words each target=()
    local word=${before##*[[:space:]]}
    COMPREPLY=()
    [[ $word == -* && $word != *=* ]] || return 0
    read -ra words <<<"$before"
    for each in "${words[@]:0:${#words[@]}-1}"; do
        [[ $each == --target=* ]] && target=("$each")
    done
    mapfile -t COMPREPLY < <("$1" "${target[@]}" "--completion=$word" 2>/dev/null)
    if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *[=,-] ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}
complete -o bashdefault -o default -F _keelcc keelcc

# Completion of keelcc for fish. A word that is no option is a file.
function __keelcc_options
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    string match -q -- '-*' $word
    and $words[1] (string match -- '--target=*' $words) --completion-with-help=$word 2>/dev/null
end
complete -c keelcc -a '(__keelcc_options)'

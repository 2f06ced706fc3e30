# Tab completion of kubectl-streamops in bash. `kubectl-streamops __complete WORD...` prints one
# candidate a line, and then `:0` for files, `:16` for folders, `:6` for no space after the word,
# `:36` to keep the order, or `:4`.
#
# A candidate can come from a cluster, so it never goes through `eval` or `compgen -W`.

_kubectl_streamops() {
    # COMP_WORDS is also split at = and :, so the words are taken from the line itself.
    local next_word=$'^(("[^"]*"|\'[^\']*\'|\\\\.|[^[:space:]"\'\\])*)[[:space:]]+(.*)'
    local rest=${COMP_LINE:0:COMP_POINT} words=()
    while [[ $rest =~ $next_word ]]; do
        words+=("${BASH_REMATCH[1]/#\~\//$HOME/}")
        rest=${BASH_REMATCH[3]}
    done
    words+=("$rest")

    # A candidate stands for what follows `--flag=`, whereas bash replaces only $2.
    local flag='' kept=${rest%"$2"} quoting=$'["\'\\\\]' line word
    [[ $rest == -*=* ]] && flag=${rest%%=*}=
    words=("${words[@]//$quoting/}")
    kept=${kept//$quoting/}

    COMPREPLY=()
    while IFS= read -r line; do
        case $line in
            :0) compopt -o default ;;
            :16) compopt -o dirnames ;;
            :6) compopt -o nospace ;;
            :36) compopt -o nosort ;;
            :4) ;;
            *)
                word=$flag${line%%$'\t'*}
                printf -v word %q "${word#"$kept"}"
                COMPREPLY+=("${word//\\,/,}")
                ;;
        esac
    done < <(kubectl-streamops __complete "${words[@]:1}" </dev/null 2>/dev/null) 2>/dev/null
    return 0
}

complete -F _kubectl_streamops kubectl-streamops

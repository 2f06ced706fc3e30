# Tab completion of kubectl-streamops in fish. `kubectl-streamops __complete WORD...` prints one
# candidate a line, and then `:0` for files, `:16` for folders, or another number.
#
# A candidate can come from a cluster, so it never goes through `eval`.

function __kubectl_streamops_complete
    set -l words (commandline -opc | string replace -r '^~/' "$HOME/")
    set -l current (commandline -ct | string unescape)
    set -l lines (kubectl-streamops __complete $words[2..] "$current" </dev/null 2>/dev/null)

    # A candidate stands for what follows `--flag=`.
    set -l flag (string match -r -- '^-[^=]*=' "$current")
    set -l value (commandline -ct | string replace -r '^-[^=]*=' '')

    switch "$lines[-1]"
        case :0
            __fish_complete_path "$value"
        case :16
            __fish_complete_directories "$value"
        case '*'
            string join \n -- $lines[1..-2]
    end | string replace -r -- '^' "$flag"
end

complete -c kubectl-streamops --no-files --keep-order -a '(__kubectl_streamops_complete)'

# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_kubectl_streamops_global_optspecs
    string join \n o/output= no-headers= n/namespace= context= kubeconfig= cluster= user= s/server= certificate-authority= client-certificate= client-key= tls-server-name= insecure-skip-tls-verify= token= username= password= as= as-uid= as-group= as-user-extra= request-timeout= disable-compression= cache-dir= warnings-as-errors= v/v= h/help V/version
end

function __fish_kubectl_streamops_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_kubectl_streamops_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_kubectl_streamops_using_subcommand
    set -l cmd (__fish_kubectl_streamops_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -s V -l version -d 'Print version'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "status" -d 'Show what state resources are in, why, and what to run next'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "history" -d 'Show which versions ran, when, by whom, why, and how each ended'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "diff" -d 'Show what changed between two revisions, or would with a manifest, and what restart that causes'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "check" -d 'Tell whether state would come back after a restart or an upgrade, and from where'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "wait" -d 'Wait until the live spec runs, whoever changed it: the gate for CI'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "restore-points" -d 'List every known restore point of a Flink job, newest first'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "dump" -d 'Save everything that the reads use in one masked file, for --from-dump'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "rollback" -d 'Go back to the previous good version'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "upgrade" -d 'Check a change, record it, make it and follow it'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "restore" -d 'Start a Flink job from a savepoint or retained checkpoint'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "savepoint" -d 'Take a savepoint of Flink jobs, and print its path'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "suspend" -d 'Stop Flink jobs, keeping their state'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "resume" -d 'Start suspended Flink jobs from their state'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "restart" -d 'Restart Flink jobs or session clusters, keeping their state'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "record" -d 'Note in history the version that Argo CD, Flux, Helm or kubectl deployed, and how it ended'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "migrate" -d 'Carry out a one-off migration that an operator upgrade needs'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "completion" -d 'Print a script for tab completion'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_needs_command" -f -a "version" -d 'Print the plugin\'s version'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -s w -l watch -d 'Keep showing it as it changes' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l from-dump -d 'Read saved objects instead of a cluster: a `dump`, or `kubectl get -o yaml` (repeatable; - is stdin)' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -s A -l all-namespaces -d 'Look for it in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l revision -d 'Show one revision with its spec, by number or id' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l from-dump -d 'Read saved objects instead of a cluster: a `dump`, or `kubectl get -o yaml` (repeatable; - is stdin)' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand history" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -s A -l all-namespaces -d 'Look for it in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l from-revision -d 'The older side [default: the revision before the newer side]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l to-revision -d 'The newer side [default: the current revision]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -s f -l filename -d 'Compare the live resources with these manifests (repeatable; a file, a folder, or - for stdin)' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l exit-code -d 'Exit 3 when there is a difference' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l from-dump -d 'Read saved objects instead of a cluster: a `dump`, or `kubectl get -o yaml` (repeatable; - is stdin)' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand diff" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l for -d 'What to check for [default: both, and the worse verdict wins]' -r -f -a "restart\t'It loses its pods now'
upgrade\t'Its spec is changed now'"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l deep -d 'Follow HA metadata to every state file, with your own storage credentials' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l operator-version -d 'Also check what an upgrade of the operator to this release would break' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l from-dump -d 'Read saved objects instead of a cluster: a `dump`, or `kubectl get -o yaml` (repeatable; - is stdin)' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l storage-map -d 'Read storage paths that start with FROM at TO instead: a local directory or another bucket. A file: path names the pod\'s disk, and is read only through such a map' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l storage-instance-credentials -d 'With no storage credentials in the environment, use those of this machine, from its cloud\'s metadata service' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand check" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l for -d 'The state to wait for' -r -f -a "ready\t'The live spec runs and is healthy, or its job has finished'
suspended\t'The job is stopped, as its spec asks'
checkpoint\t'As ready, and the job has completed a checkpoint since it last started or failed over'"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l stable-for -d 'Pass only once it has been so for this long, without a restart' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l timeout -d 'Give up after this long; 0 looks once' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l from-dump -d 'Read saved objects instead of a cluster: a `dump`, or `kubectl get -o yaml` (repeatable; - is stdin)' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand wait" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -s A -l all-namespaces -d 'Look for it in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l deep -d 'Also list the checkpoint and savepoint directories, with your own storage credentials' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l from-dump -d 'Read saved objects instead of a cluster: a `dump`, or `kubectl get -o yaml` (repeatable; - is stdin)' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l storage-map -d 'Read storage paths that start with FROM at TO instead: a local directory or another bucket. A file: path names the pod\'s disk, and is read only through such a map' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l storage-instance-credentials -d 'With no storage credentials in the environment, use those of this machine, from its cloud\'s metadata service' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore-points" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l output-file -d 'Write to this file instead of stdout' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l from-dump -d 'Read saved objects instead of a cluster: a `dump`, or `kubectl get -o yaml` (repeatable; - is stdin)' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand dump" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -s A -l all-namespaces -d 'Look for it in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l to-revision -d 'The revision to go back to, by number or id [default: the previous good one]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l with-state -d 'Take the state back too, to the savepoint from before the bad release' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l from -d 'With --with-state: the savepoint or retained checkpoint to go back to, where history does not know it' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l upgrade-mode -d 'Use this upgrade mode from now on, instead of the live one' -r -f -a "stateless\t''
savepoint\t''
last-state\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l allow-non-restored-state -d 'Drop the state of operators that the old program does not have' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l dry-run -d 'Show the plan and change nothing; with =server, let the server and its webhooks try it too' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -s y -l yes -d 'Do not ask. This accepts no risk' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l accept -d 'Go on in spite of the blocker with this code, which goes into history (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l wait -d 'Follow the rollout to its end' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l timeout -d 'Stop following a target after this long; 0 is no limit' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l stable-for -d 'Count it a failure if it restarts within this time of starting' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l require-proof -d 'Exit 6 unless the job itself confirms the state that it restored' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -s m -l message -d 'Why, for history' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l if-current -d 'Refuse unless this is the current revision' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l request-id -d 'A name for this request, so that a retried job never repeats it' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l no-record -d 'Keep no record of this write' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l history-store -d 'Where new records are kept' -r -f -a "secret\t''
configmap\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l history-max -d 'How many records to keep' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l field-manager -d 'The name under which the server tracks the fields written' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand rollback" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l image -d 'The image to run, or for a session job the jar\'s URI' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l to-version -d 'The version to run: the image\'s tag, or spec.version' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l set -d 'Set a field, as in spec.job.parallelism=4; null removes it (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -s f -l filename -d 'Take the spec from these manifests (repeatable; a file, a folder, or - for stdin)' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l rollback-on-failure -d 'If it fails or times out, go back where that is safe. Going back does not make it a success' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l savepoint -d 'Take a savepoint first' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l dry-run -d 'Show the plan and change nothing; with =server, let the server and its webhooks try it too' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -s y -l yes -d 'Do not ask. This accepts no risk' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l accept -d 'Go on in spite of the blocker with this code, which goes into history (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l wait -d 'Follow the rollout to its end' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l timeout -d 'Stop following a target after this long; 0 is no limit' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l stable-for -d 'Count it a failure if it restarts within this time of starting' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l require-proof -d 'Exit 6 unless the job itself confirms the state that it restored' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -s m -l message -d 'Why, for history' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l if-current -d 'Refuse unless this is the current revision' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l request-id -d 'A name for this request, so that a retried job never repeats it' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l no-record -d 'Keep no record of this write' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l history-store -d 'Where new records are kept' -r -f -a "secret\t''
configmap\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l history-max -d 'How many records to keep' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l field-manager -d 'The name under which the server tracks the fields written' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l max-in-flight -d 'After the canary, change this many at a time' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l max-failures -d 'Begin no more once this many have failed; 0 means the same as 1' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand upgrade" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -s A -l all-namespaces -d 'Look for it in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l from -d 'A path, or `latest` for the newest known restore point [default: ask]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l allow-non-restored-state -d 'Drop the state of operators that the program does not have' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l storage-map -d 'Read storage paths that start with FROM at TO instead: a local directory or another bucket. A file: path names the pod\'s disk, and is read only through such a map' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l storage-instance-credentials -d 'With no storage credentials in the environment, use those of this machine, from its cloud\'s metadata service' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l dry-run -d 'Show the plan and change nothing; with =server, let the server and its webhooks try it too' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -s y -l yes -d 'Do not ask. This accepts no risk' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l accept -d 'Go on in spite of the blocker with this code, which goes into history (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l wait -d 'Follow the rollout to its end' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l timeout -d 'Stop following a target after this long; 0 is no limit' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l stable-for -d 'Count it a failure if it restarts within this time of starting' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l require-proof -d 'Exit 6 unless the job itself confirms the state that it restored' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -s m -l message -d 'Why, for history' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l if-current -d 'Refuse unless this is the current revision' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l request-id -d 'A name for this request, so that a retried job never repeats it' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l no-record -d 'Keep no record of this write' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l history-store -d 'Where new records are kept' -r -f -a "secret\t''
configmap\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l history-max -d 'How many records to keep' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l field-manager -d 'The name under which the server tracks the fields written' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restore" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l dry-run -d 'Show the plan and change nothing; with =server, let the server and its webhooks try it too' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -s y -l yes -d 'Do not ask. This accepts no risk' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l accept -d 'Go on in spite of the blocker with this code, which goes into history (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l wait -d 'Follow the rollout to its end' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l timeout -d 'Stop following a target after this long; 0 is no limit' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l stable-for -d 'Count it a failure if it restarts within this time of starting' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l require-proof -d 'Exit 6 unless the job itself confirms the state that it restored' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -s m -l message -d 'Why, for history' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l if-current -d 'Refuse unless this is the current revision' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l request-id -d 'A name for this request, so that a retried job never repeats it' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l no-record -d 'Keep no record of this write' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l history-store -d 'Where new records are kept' -r -f -a "secret\t''
configmap\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l history-max -d 'How many records to keep' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l field-manager -d 'The name under which the server tracks the fields written' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l max-in-flight -d 'After the canary, change this many at a time' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l max-failures -d 'Begin no more once this many have failed; 0 means the same as 1' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand savepoint" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l dry-run -d 'Show the plan and change nothing; with =server, let the server and its webhooks try it too' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -s y -l yes -d 'Do not ask. This accepts no risk' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l accept -d 'Go on in spite of the blocker with this code, which goes into history (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l wait -d 'Follow the rollout to its end' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l timeout -d 'Stop following a target after this long; 0 is no limit' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l stable-for -d 'Count it a failure if it restarts within this time of starting' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l require-proof -d 'Exit 6 unless the job itself confirms the state that it restored' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -s m -l message -d 'Why, for history' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l if-current -d 'Refuse unless this is the current revision' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l request-id -d 'A name for this request, so that a retried job never repeats it' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l no-record -d 'Keep no record of this write' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l history-store -d 'Where new records are kept' -r -f -a "secret\t''
configmap\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l history-max -d 'How many records to keep' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l field-manager -d 'The name under which the server tracks the fields written' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l max-in-flight -d 'After the canary, change this many at a time' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l max-failures -d 'Begin no more once this many have failed; 0 means the same as 1' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand suspend" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l include-foreign -d 'Over a set, also start the jobs that `suspend` did not stop' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l dry-run -d 'Show the plan and change nothing; with =server, let the server and its webhooks try it too' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -s y -l yes -d 'Do not ask. This accepts no risk' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l accept -d 'Go on in spite of the blocker with this code, which goes into history (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l wait -d 'Follow the rollout to its end' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l timeout -d 'Stop following a target after this long; 0 is no limit' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l stable-for -d 'Count it a failure if it restarts within this time of starting' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l require-proof -d 'Exit 6 unless the job itself confirms the state that it restored' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -s m -l message -d 'Why, for history' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l if-current -d 'Refuse unless this is the current revision' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l request-id -d 'A name for this request, so that a retried job never repeats it' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l no-record -d 'Keep no record of this write' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l history-store -d 'Where new records are kept' -r -f -a "secret\t''
configmap\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l history-max -d 'How many records to keep' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l field-manager -d 'The name under which the server tracks the fields written' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l max-in-flight -d 'After the canary, change this many at a time' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l max-failures -d 'Begin no more once this many have failed; 0 means the same as 1' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand resume" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l dry-run -d 'Show the plan and change nothing; with =server, let the server and its webhooks try it too' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -s y -l yes -d 'Do not ask. This accepts no risk' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l accept -d 'Go on in spite of the blocker with this code, which goes into history (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l wait -d 'Follow the rollout to its end' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l timeout -d 'Stop following a target after this long; 0 is no limit' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l stable-for -d 'Count it a failure if it restarts within this time of starting' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l require-proof -d 'Exit 6 unless the job itself confirms the state that it restored' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -s m -l message -d 'Why, for history' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l if-current -d 'Refuse unless this is the current revision' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l request-id -d 'A name for this request, so that a retried job never repeats it' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l no-record -d 'Keep no record of this write' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l history-store -d 'Where new records are kept' -r -f -a "secret\t''
configmap\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l history-max -d 'How many records to keep' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l field-manager -d 'The name under which the server tracks the fields written' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l max-in-flight -d 'After the canary, change this many at a time' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l max-failures -d 'Begin no more once this many have failed; 0 means the same as 1' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand restart" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l dry-run -d 'Show the plan and change nothing; with =server, let the server and its webhooks try it too' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -s y -l yes -d 'Do not ask. This accepts no risk' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l accept -d 'Go on in spite of the blocker with this code, which goes into history (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l wait -d 'Follow the rollout to its end' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l timeout -d 'Stop following a target after this long; 0 is no limit' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l stable-for -d 'Count it a failure if it restarts within this time of starting' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l require-proof -d 'Exit 6 unless the job itself confirms the state that it restored' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -s m -l message -d 'Why, for history' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l if-current -d 'Refuse unless this is the current revision' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l request-id -d 'A name for this request, so that a retried job never repeats it' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l no-record -d 'Keep no record of this write' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l history-store -d 'Where new records are kept' -r -f -a "secret\t''
configmap\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l history-max -d 'How many records to keep' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l field-manager -d 'The name under which the server tracks the fields written' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l max-in-flight -d 'Follow this many at a time' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l max-failures -d 'Begin no more once this many have failed [default: record them all]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand record" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and not __fish_seen_subcommand_from meta" -f -a "meta" -d 'Move RisingWave\'s meta from its Deployment to a StatefulSet, never running two at once'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -s l -l selector -d 'Choose by label, as in -l team=payments' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l all -d 'Choose every resource in the namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -s A -l all-namespaces -d 'Look in every namespace' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l prepare -d 'Only pause the cluster, so that the new operator starts no second meta' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l abort -d 'Undo a migration that has not finished' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l dry-run -d 'Show the plan and change nothing; with =server, let the server and its webhooks try it too' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -s y -l yes -d 'Do not ask. This accepts no risk' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l accept -d 'Go on in spite of the blocker with this code, which goes into history (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l wait -d 'Follow the rollout to its end' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l timeout -d 'Stop following a target after this long; 0 is no limit' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l stable-for -d 'Count it a failure if it restarts within this time of starting' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l error-grace -d 'How long an error that can pass, such as a failed mount or pull, may stand before it is a failure' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l max-checkpoint-age -d 'Count a job as degraded when its last checkpoint is older [default: three of its intervals]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l require-proof -d 'Exit 6 unless the job itself confirms the state that it restored' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -s m -l message -d 'Why, for history' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l if-current -d 'Refuse unless this is the current revision' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l request-id -d 'A name for this request, so that a retried job never repeats it' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l no-record -d 'Keep no record of this write' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l history-store -d 'Where new records are kept' -r -f -a "secret\t''
configmap\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l history-max -d 'How many records to keep' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l field-manager -d 'The name under which the server tracks the fields written' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l max-in-flight -d 'After the canary, change this many at a time' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l max-failures -d 'Begin no more once this many have failed; 0 means the same as 1' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand migrate; and __fish_seen_subcommand_from meta" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand completion" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -s o -l output -d 'wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l no-headers -d 'Leave the header out of tables' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -s n -l namespace -d 'Namespace to work in [default: the context\'s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l context -d 'Kubeconfig context to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l kubeconfig -d 'Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l cluster -d 'Kubeconfig cluster to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l user -d 'Kubeconfig user to use' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -s s -l server -d 'Address of the API server' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l certificate-authority -d 'Certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l client-certificate -d 'Client certificate for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l client-key -d 'Client key for TLS' -r -F
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l tls-server-name -d 'Name to expect in the server\'s certificate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate, which makes the connection insecure' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l token -d 'Bearer token to authenticate with' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l username -d 'User name for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l password -d 'Password for basic authentication' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l as -d 'User or service account to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l as-uid -d 'UID to impersonate' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l as-group -d 'Group to impersonate (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l as-user-extra -d 'Extra attribute of the impersonated user (repeatable)' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l request-timeout -d 'How long one request may take; 0 is no limit [default: 30s]' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l disable-compression -d 'Do not ask the server to compress its answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l cache-dir -d 'Accepted as in kubectl; nothing is cached' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -l warnings-as-errors -d 'Exit with an error if the server sent a warning' -r -f -a "true\t''
false\t''"
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -s v -l v -d 'Log level; from 6 up, each request is logged to stderr' -r
complete -c kubectl-streamops -n "__fish_kubectl_streamops_using_subcommand version" -s h -l help -d 'Print help (see more with \'--help\')'

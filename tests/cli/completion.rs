//! Tab completion, asked for through real kubectl as its shell scripts do.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use streamops_lab::pravega::cluster;

use crate::support::*;

/// The shim as it is shipped.
fn shim() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("completions/kubectl_complete-streamops")
}

/// A namespace, and a PATH that holds the plugin and `completer`.
fn desk(completer: &Path) -> Namespace {
    let namespace = namespace();
    symlink(BINARY, namespace.folder().join("kubectl-streamops")).unwrap();
    symlink(
        completer,
        namespace.folder().join("kubectl_complete-streamops"),
    )
    .unwrap();
    namespace
}

/// The lines of the answer to a Tab at the end of `kubectl streamops LINE`.
fn answer(namespace: &Namespace, line: &str) -> Vec<String> {
    let output = Command::new(namespace.lab().kubectl())
        .args(["__complete", "streamops"])
        .args(line.split(' '))
        .env_clear()
        .envs([("PATH", namespace.folder()), ("HOME", namespace.folder())])
        .env("KUBECONFIG", namespace.kubeconfig())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect()
}

/// The candidates without their descriptions, then the directive.
fn offered(namespace: &Namespace, line: &str) -> String {
    answer(namespace, line)
        .iter()
        .map(|line| line.split('\t').next().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn commands_flags_and_their_values_need_no_request() {
    let namespace = desk(&shim());
    let start = namespace.lab().request_mark();
    for (line, expected) in [
        ("ro", "rollback :4"),
        ("migrate m", "meta :4"),
        ("completion z", "zsh :4"),
        ("rollback orders --to-r", "--to-revision :4"),
        ("rollback orders --wait --dry-run=s", "server :4"),
        ("rollback orders --wait=f", "false :4"),
        ("rollback orders --accept history-g", "history-gap :4"),
        (
            "rollback orders --accept=not-ready,history-g",
            "not-ready,history-gap :4",
        ),
        ("wait --for s", "suspended :4"),
        ("status -o jsonp", "jsonpath= :6"),
        ("status --context ", "lab :4"),
        ("status --cluster=", "lab :4"),
        ("upgrade -f ", ":0"),
        ("upgrade --image ", ":4"),
    ] {
        assert_eq!(offered(&namespace, line), expected, "{line}");
    }
    assert_eq!(
        namespace.lab().requests(
            &namespace.admin().name,
            start..namespace.lab().request_mark()
        ),
        []
    );
}

#[test]
fn names_come_from_the_cluster_and_namespace_that_the_line_selects() {
    let (here, there) = (desk(&shim()), namespace());
    here.apply(&cluster(kind::PRAVEGA, "orders", "0.9.0"));
    here.apply(&cluster(kind::PRAVEGA, "twin", "0.9.0"));
    here.apply(&cluster(kind::BOOKKEEPER, "twin", "0.9.0"));
    there.apply(&cluster(kind::PRAVEGA, "elsewhere", "0.9.0"));
    for (line, expected) in [
        (
            "rollback ",
            "orders bookkeepercluster/twin pravegacluster/twin :4",
        ),
        ("rollback -y --wait or", "orders :4"),
        ("rollback pravega/o", "pravega/orders :4"),
        ("rollback bookkeeper ", "twin :4"),
        ("rollback orders ", ":4"),
        ("status risi", "risingwave :4"),
        ("status -A elsewh", "elsewhere :4"),
        (&format!("rollback -yn{} ", there.name()), "elsewhere :4"),
        (
            &format!("--kubeconfig {} rollback ", there.kubeconfig().display()),
            "elsewhere :4",
        ),
    ] {
        assert_eq!(offered(&here, line), expected, "{line}");
    }
    assert!(answer(&here, "status -n ").contains(&there.name().to_owned()));
}

#[test]
fn revisions_come_newest_first_with_their_versions() {
    let namespace = desk(&shim());
    for version in ["0.9.0", "0.9.1"] {
        namespace.apply(&cluster(kind::PRAVEGA, "orders", version));
        namespace
            .streamops("record orders --wait=false --yes")
            .succeeds();
    }
    let lines = answer(&namespace, "rollback orders --to-revision ");
    assert_eq!(
        lines,
        ["2\t0.9.1 (unknown, current)", "1\t0.9.0 (unknown)", ":36"]
    );
}

#[test]
fn the_binary_itself_can_take_the_shims_place() {
    assert_eq!(offered(&desk(Path::new(BINARY)), "hi"), "history :4");
}

#[test]
fn a_silent_cluster_is_given_up_on() {
    let namespace = desk(&shim());
    // The kernel accepts connections for it, and nothing ever answers. With no request timeout, only completion's
    // own limit can end the wait.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let words = format!(
        "__complete status --request-timeout=0 -s https://{} risi",
        silent.local_addr().unwrap()
    );
    let run = Plugin::offline(&words)
        .user(namespace.admin())
        .run()
        .succeeds();
    assert_eq!(
        (run.stdout.as_str(), run.stderr.as_str()),
        ("risingwave\n:4\n", "")
    );
}

#[test]
fn a_name_that_a_shell_would_expand_is_not_offered() {
    let namespace = desk(&shim());
    let items = ["plain", "$(reboot)", "two\nlines"].map(|name| {
        streamops_lab::object::merged(
            cluster(kind::PRAVEGA, name, "0.9.0"),
            json!({"metadata": {"namespace": "a"}}),
        )
    });
    let dump = namespace.folder().join("dump.json");
    fs::write(&dump, json!({"kind": "List", "items": items}).to_string()).unwrap();
    assert_eq!(
        offered(
            &namespace,
            &format!("history -n a --from-dump {} ", dump.display())
        ),
        "plain :4"
    );
}

#[test]
fn the_bash_script_completes_a_flag_of_a_command() {
    let script = r#"source "$0"; COMP_WORDS=(kubectl-streamops rollback --to-r); COMP_CWORD=2
        read -r -a registered < <(complete -p kubectl-streamops | sed 's/.* -F //')
        "${registered[0]}" kubectl-streamops --to-r rollback; echo "${COMPREPLY[@]}""#;
    let file = shim().with_file_name("kubectl-streamops.bash");
    let output = Command::new("bash")
        .args(["-c", script])
        .arg(file)
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "--to-revision\n",
        "{output:?}"
    );
}

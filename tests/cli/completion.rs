//! Tab completion: through real kubectl, as its shell scripts ask for it, and in real shells.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use streamops_lab::pravega::cluster;

use crate::support::*;
use crate::terminal::Terminal;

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
    // The kernel accepts connections for it, and nothing ever answers. With no request timeout,
    // only completion's own limit can end the wait.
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
fn each_script_is_printed_as_it_is_shipped() {
    for (shell, file) in [
        ("kubectl", "kubectl_complete-streamops"),
        ("bash", "kubectl-streamops.bash"),
        ("zsh", "_kubectl-streamops"),
        ("fish", "kubectl-streamops.fish"),
        ("powershell", "kubectl-streamops.ps1"),
    ] {
        let run = Plugin::offline(&format!("completion {shell}"))
            .run()
            .succeeds();
        assert_eq!(
            run.stdout,
            fs::read_to_string(shim().with_file_name(file)).unwrap()
        );
    }
}

/// Takes the plugin's place on PATH. It shows the words that it is run with, and after `odd` it
/// offers a candidate that the plugin would hold back.
const STAND_IN: &str = r#"#!/bin/sh
case "$*" in
    '__complete odd') printf '%s\t%s\n:4\n' 'odd $(touch ran);`touch ran`' '$(touch ran)' ;;
    __complete* | completion*) exec "$PLUGIN" "$@" ;;
    *) printf got; printf ' <%s>' "$@"; echo ;;
esac
"#;

/// Starts `shell`, types `setup`, and then presses Tab and Enter at the end of several lines.
fn assert_completes_in(shell: &[&str], setup: &str) {
    let namespace = namespace();
    namespace.apply(&cluster(kind::PRAVEGA, "orders", "0.9.0"));
    let folder = namespace.folder();
    let stand_in = folder.join("kubectl-streamops");
    fs::write(&stand_in, STAND_IN).unwrap();
    fs::set_permissions(&stand_in, fs::Permissions::from_mode(0o700)).unwrap();
    let contexts = json!({"contexts": [{"name": "arn:aws:eks/prod"}, {"name": "my lab"}]});
    fs::write(folder.join("contexts.json"), contexts.to_string()).unwrap();

    let path = format!(
        "PATH={}:{}",
        folder.display(),
        std::env::var("PATH").unwrap()
    );
    let terminal = Terminal::with(&namespace, 50, &[("PLUGIN", BINARY)]);
    terminal.start(&[&["env", path.as_str()][..], shell].concat());
    terminal.press(&[
        &format!("cd '{}'", folder.display()),
        "Enter",
        setup,
        "Enter",
    ]);
    for (typed, got) in [
        ("ro", "got <rollback>"),
        ("rollback --to-r", "<--to-revision>"),
        ("rollback -m 'a b' or", "<a b> <orders>"),
        (
            "rollback --accept=not-ready,history-g",
            "<--accept=not-ready,history-gap>",
        ),
        (
            "--kubeconfig contexts.json --context arn:a",
            "<arn:aws:eks/prod>",
        ),
        (
            "--kubeconfig contexts.json --context=my",
            "<--context=my lab>",
        ),
        ("upgrade -f contexts.", "<-f> <contexts.json>"),
        ("upgrade --image contexts.", "<--image> <contexts.>"),
        ("odd", "<odd $(touch ran);`touch ran`>"),
    ] {
        terminal
            .press(&[&format!("kubectl-streamops {typed}"), "Tab", "Enter"])
            .says(got);
    }
    assert!(!folder.join("ran").exists());
}

#[test]
fn bash_completes_live_names_and_runs_no_candidate() {
    assert_completes_in(
        &["bash", "--norc"],
        "source <(kubectl-streamops completion bash)",
    );
}

#[test]
#[ignore = "needs `zsh` on PATH"]
fn zsh_completes_live_names_and_runs_no_candidate() {
    assert_completes_in(
        &["zsh", "-f"],
        "autoload compinit; compinit -u -D; source <(kubectl-streamops completion zsh)",
    );
}

#[test]
#[ignore = "needs `fish` on PATH"]
fn fish_completes_live_names_and_runs_no_candidate() {
    assert_completes_in(
        &["fish", "--no-config"],
        "kubectl-streamops completion fish | source",
    );
}

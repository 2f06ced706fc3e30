//! What a script or a CI log gets: no terminal.

use std::process::{Command, Stdio};

use clap::CommandFactory;
use kubectl_streamops::cli::Cli;
use regex::Regex;
use streamops_lab::Running;
use streamops_lab::pravega::{self, PravegaStandIn};

use crate::support::*;

const NAME: &str = "bookkeepercluster.bookkeeper.pravega.io/ledgers";

fn bookies() -> (Namespace, (Running<Kubelet>, Running<PravegaStandIn>)) {
    let ns = namespace();
    let running = (ns.kubelet(), ns.run(PravegaStandIn::new(kind::BOOKKEEPER)));
    ns.apply(&pravega::cluster(kind::BOOKKEEPER, "ledgers", "0.9.0"));
    ns.streamops("wait ledgers").succeeds();
    (ns, running)
}

/// The messages of the lines that begin with a time and the target.
fn logged(text: &str) -> Vec<String> {
    let line = Regex::new(r"(?m)^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ bookkeepercluster/ledgers: (.+)$")
        .unwrap();
    line.captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

#[test]
fn each_format_gives_the_same_answer() {
    let (ns, _running) = bookies();
    let stdout = |flags: &str| {
        let run = ns.streamops(&format!("status {flags}")).succeeds();
        assert!(run.stderr.is_empty(), "{run}");
        // An age is not the same from one run to the next.
        let age = regex::Regex::new(r"(Ready   )\d+s +").unwrap();
        age.replace(&run.stdout, "${1}9s      ").into_owned()
    };
    let row = "bookkeepercluster/ledgers   Ready   9s      0.9.0     running 0.9.0\n";
    assert_eq!(
        stdout(""),
        format!("NAME                        PHASE   SINCE   VERSION   SUMMARY\n{row}")
    );
    assert_eq!(
        stdout("--no-headers"),
        "bookkeepercluster/ledgers   Ready   9s      0.9.0   running 0.9.0\n"
    );
    assert!(stdout("-o wide").starts_with(
        "NAME                        PHASE   SINCE   VERSION   WANTED   FINDINGS   SUMMARY\n"
    ));
    assert_eq!(stdout("-o name"), format!("{NAME}\n"));
    assert_eq!(
        stdout("-o 'jsonpath={range .items[*]}{.name}={.phase};{end}'"),
        "ledgers=Ready;"
    );
    let json: Value = serde_json::from_str(&stdout("-o json")).unwrap();
    assert_eq!(
        (json.text("/kind"), json.text("/items/0/phase")),
        ("StatusList", "Ready")
    );
    assert_eq!(
        serde_yaml::from_str::<Value>(&stdout("-o yaml")).unwrap(),
        json
    );
}

#[test]
fn other_formats_are_refused_by_name() {
    for format in [
        "custom-columns",
        "go-template",
        "jsonpath-file",
        "jsonpath-as-json",
        "kyaml",
    ] {
        let run = Plugin::offline(&format!("status -o {format}=x"))
            .run()
            .exits(2);
        assert!(
            run.stderr_has(&format!("the format {format:?} is not supported"))
                .stdout
                .is_empty()
        );
    }
}

#[test]
fn an_empty_list_is_a_note_on_stderr() {
    assert!(
        namespace()
            .streamops("status")
            .succeeds()
            .stderr_has("No resources found")
            .stdout
            .is_empty()
    );
}

#[test]
fn a_write_logs_each_change_once_and_keeps_stdout_for_its_result() {
    let (ns, (kubelet, _operator)) = bookies();
    kubelet.set_fate_where(|pod| pravega::version_of(pod) == "0.10.0", Fate::Pending);
    let mut upgrade = ns
        .plugin("upgrade ledgers --to-version 0.10.0 --yes")
        .spawn();
    upgrade.wait_for_output("bookie 1/3 updated, 2 ready");
    kubelet.clear_fates();
    let run = upgrade
        .finish()
        .succeeds()
        .stderr_has("Plan:")
        .never_says("\x1b")
        .never_says("\r");
    assert_eq!(run.stdout, format!("{NAME} upgraded (revision 2)\n"));
    let lines = logged(&run.stderr);
    assert_eq!(lines[0], "set spec.version to 0.10.0");
    assert!(
        lines.len() > 1 && lines.windows(2).all(|pair| pair[0] != pair[1]),
        "{run}"
    );
}

#[test]
fn a_watch_prints_a_line_for_each_change() {
    let (ns, _running) = bookies();
    let mut watches = ["status -w", "status ledgers -w", "status -w -o json"]
        .map(|words| ns.plugin(words).spawn());
    watches
        .iter_mut()
        .for_each(|watch| watch.wait_for_output("Ready"));
    ns.patch(
        kind::BOOKKEEPER,
        "ledgers",
        json!({"spec": {"version": "0.10.0-missing"}}),
    );
    watches
        .iter_mut()
        .for_each(|watch| watch.wait_for_output("UpgradeFailed"));
    let [set, one, json] = watches.map(|watch| watch.interrupt().exits(130));
    for run in [set, one] {
        let lines = logged(&run.stdout);
        assert!(
            lines.len() == run.stdout.lines().count() && run.stderr.is_empty(),
            "{run}"
        );
        assert!(
            lines[0].starts_with("Ready (0.9.0): ")
                && lines[lines.len() - 1].starts_with("UpgradeFailed"),
            "{run}"
        );
    }
    let documents: Vec<Value> = json
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(documents[0].text("/items/0/phase"), "Ready");
    assert_eq!(
        documents[documents.len() - 1].text("/error/reason"),
        "interrupted"
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (ns, _running) = bookies();
    for words in [
        "status",
        "status -o json",
        "status -w",
        "history ledgers -o yaml",
        "completion bash",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(BINARY);
        command
            .args(words.split(' '))
            .env_clear()
            .env("KUBECONFIG", ns.kubeconfig());
        let mut child = command
            .stdin(Stdio::null())
            .stdout(writer)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        eventually(&format!("`{words}` to end"), || {
            child.try_wait().unwrap().is_some()
        });
        let ended = child.wait_with_output().unwrap();
        assert!(
            ended.status.success() && ended.stderr.is_empty(),
            "{words}: {ended:?}"
        );
    }
}

#[test]
fn every_command_has_examples_in_its_help() {
    fn check(command: &clap::Command, path: &str) {
        if path.is_empty() || !command.has_subcommands() {
            let help = Plugin::offline(&format!("{path} -h"))
                .run()
                .succeeds()
                .never_says("<BOOL>")
                .stdout;
            let examples = help
                .split_once("\nExamples:\n")
                .map_or("", |(_, examples)| examples);
            assert!(examples.contains(&format!("streamops{path}")), "{help}");
            let narrow = Plugin::offline(&format!("{path} --help")).env("COLUMNS", "80");
            let narrow = narrow.run().succeeds().never_says("--as-group").stdout;
            assert!(narrow.lines().count() < 70, "{narrow}");
        }
        let visible = command
            .get_subcommands()
            .filter(|command| !command.is_hide_set());
        visible.for_each(|command| check(command, &format!("{path} {}", command.get_name())));
    }
    check(&Cli::command(), "");
}

#[test]
fn the_flags_that_the_help_leaves_out_are_where_it_says() {
    let said = |words| Plugin::offline(words).run().succeeds().never_says("<BOOL>");
    said("rollback --help")
        .says("streamops options")
        .never_says("--if-current");
    said("help rollback")
        .says("--if-current")
        .never_says("--as-group");
    said("options").says("--as-group").says("--zookeeper");
}

#[test]
fn words_from_kubectl_point_to_the_command_that_does_it() {
    for (word, command) in [
        ("undo", "rollback"),
        ("logs", "status"),
        ("scale", "upgrade"),
        ("get", "status"),
        ("describe", "status"),
        ("pause", "suspend"),
    ] {
        let run = Plugin::offline(&format!("{word} orders")).run().exits(2);
        run.stderr_has(&format!("use kubectl streamops {command}"));
    }
    Plugin::offline("rolback").run().exits(2).says("'rollback'");
}

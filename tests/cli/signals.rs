//! Every signal that asks for an end gets one, with the JSON document, whatever is waited for.

use std::process::{Child, Command, Stdio};

use crate::support::*;

/// The plugin reading a stdin that stays open, once it has its handlers.
fn reading(launcher: &[&str], words: &str) -> Child {
    let child = Command::new("env")
        .args(["-i", "--default-signal"])
        .args(launcher)
        .arg(BINARY)
        .args(words.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // The thread that reads is started after the handlers are set.
    eventually("the read", || {
        std::fs::read_dir(format!("/proc/{}/task", child.id()))
            .unwrap()
            .count()
            > 1
    });
    child
}

fn send(child: &Child, signal: &str) {
    let words = [
        "-c",
        r#"kill -s "$0" "$1""#,
        signal,
        &child.id().to_string(),
    ];
    assert!(
        Command::new("/bin/sh")
            .args(words)
            .status()
            .unwrap()
            .success()
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_of_stdin_is_interrupted() {
    for words in ["status --from-dump - -o json", "check -f - -o json"] {
        for signal in ["INT", "TERM", "HUP"] {
            let mut child = reading(&[], words);
            send(&child, signal);
            eventually("its end", || child.try_wait().unwrap().is_some());
            let ended = child.wait_with_output().unwrap();
            let document: Value = serde_json::from_slice(&ended.stdout).unwrap();
            assert_eq!(
                (ended.status.code(), document.text("/error/reason")),
                (Some(130), "interrupted"),
                "{words}: {signal}"
            );
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn under_nohup_a_hangup_is_ignored() {
    let child = reading(&["/usr/bin/nohup"], "status --from-dump - -o json");
    send(&child, "HUP");
    let ended = child.wait_with_output().unwrap();
    let document: Value = serde_json::from_slice(&ended.stdout).unwrap();
    assert_eq!(document.text("/error/reason"), "input");
}

//! `cargo lab up`, run as a process of its own.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use streamops_lab::process::{self, Supervised};
use streamops_lab::{Object, eventually, object};

#[test]
fn a_lab_that_is_killed_leaves_no_process_and_no_file() {
    let (output, input) = std::io::pipe().unwrap();
    let mut lab = Supervised::spawn(
        process::command(env!("CARGO_BIN_EXE_lab"))
            .arg("up")
            .stdout(input),
    )
    .unwrap();
    let mut lines = BufReader::new(output).lines().map(Result::unwrap);
    let kubeconfig = lines.find_map(|line| {
        Some(PathBuf::from(
            line.split_once("KUBECONFIG=")?.1.trim_matches('\''),
        ))
    });
    let kubeconfig = kubeconfig.expect("the lab prints its kubeconfig");
    let config = object::parse(&std::fs::read_to_string(&kubeconfig).unwrap())
        .unwrap()
        .remove(0);
    TcpStream::connect(
        config
            .text("/clusters/0/cluster/server")
            .trim_start_matches("https://"),
    )
    .unwrap();

    let processes = || {
        let listing = Command::new("ps")
            .args(["-A", "-o", "pid=,ppid=,stat="])
            .stderr(Stdio::inherit())
            .output()
            .unwrap();
        let rows = String::from_utf8(listing.stdout).unwrap();
        let rows = rows
            .lines()
            .map(|row| row.split_whitespace().map(String::from).collect::<Vec<_>>());
        rows.filter(|row| !row[2].starts_with('Z'))
            .collect::<Vec<_>>()
    };
    let children: Vec<_> = processes()
        .into_iter()
        .filter(|row| row[1] == lab.id().to_string())
        .collect();
    assert!(
        children.len() >= 3,
        "etcd, the API server and the controller manager: {children:?}"
    );

    lab.kill();
    eventually("its processes to end", || {
        processes()
            .iter()
            .all(|row| children.iter().all(|child| child[0] != row[0]))
    });
    eventually("its folder to go", || {
        !kubeconfig.parent().unwrap().exists()
    });
}

//! Starts a real node, and runs the scenarios that need one.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use streamops_lab::node::{self, Node, flink_images};
use streamops_lab::process::{self, Supervised};
use streamops_lab::real_flink::Images;
use streamops_lab::tools;

const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[derive(clap::Args)]
pub struct Args {
    /// Run the scenarios whose names start so, as in `pods` or `bad_releases::savepoint`
    scenarios: Vec<String>,

    /// Run every scenario, and not only the essential one
    #[arg(long, conflicts_with = "scenarios")]
    all: bool,

    /// Run no scenario, and keep the node until Ctrl-C
    #[arg(long, conflicts_with_all = ["scenarios", "all"])]
    keep: bool,

    /// End the node and all that runs on it after this many minutes
    #[arg(long, default_value_t = 90)]
    minutes: u64,

    /// Only print the folder with the counter's jars, from which to build images for another
    /// cluster
    #[arg(long, exclusive = true)]
    jars: bool,
}

pub fn run(args: Args) -> Result<()> {
    if args.jars {
        println!(
            "{}",
            Images::install(&tools::cache()?, flink_images::FLINK)?
                .jobs()
                .display()
        );
        return Ok(());
    }
    let lifetime = Duration::from_secs(args.minutes * 60);
    if args.keep {
        return keep(lifetime);
    }
    let is_cluster_named =
        std::env::var_os(node::KUBECONFIG_VARIABLE).is_some_and(|path| !path.is_empty());
    if !is_cluster_named && let Some(reason) = node::why_impossible() {
        println!("SKIPPED: no scenario ran on a real node, because {reason}");
        return Ok(());
    }

    let tests = build_tests()?;
    let filters = filters(&args);
    let listed = process::output(
        Command::new(&tests)
            .args(["--ignored", "--list"])
            .args(&filters),
    )?;
    ensure!(listed.contains(": test"), "no scenario's name starts so");
    // The node's network has no route out, so whatever needs a download comes first.
    flink_images::counters()?;
    let node = if is_cluster_named {
        None
    } else {
        Some(start(lifetime)?)
    };
    let mut command = match &node {
        Some(node) => node.command("timeout"),
        None => process::command("timeout"),
    };
    command
        .arg(lifetime.as_secs().to_string())
        .arg(&tests)
        .current_dir(PROJECT);
    command
        .args(["--ignored", "--test-threads=1", "--nocapture"])
        .args(&filters);
    match Supervised::spawn(&mut command)?.wait()?.code() {
        Some(0) => Ok(()),
        Some(124) => bail!("the scenarios took more than {} minutes", args.minutes),
        _ => bail!("a scenario failed"),
    }
}

fn filters(args: &Args) -> Vec<String> {
    if args.all {
        vec!["real_node::".into()]
    } else if args.scenarios.is_empty() {
        vec!["real_node::essentials".into()]
    } else {
        args.scenarios
            .iter()
            .map(|name| format!("real_node::{name}"))
            .collect()
    }
}

fn start(lifetime: Duration) -> Result<Node> {
    let began = std::time::Instant::now();
    let node = Node::start(lifetime)?;
    println!(
        "The node was ready in {} s. Its logs are in {}",
        began.elapsed().as_secs(),
        node.folder().display()
    );
    println!(
        "  {} env KUBECONFIG={} kubectl get pods -A",
        node.entry().join(" "),
        node.kubeconfig().display()
    );
    Ok(node)
}

fn keep(lifetime: Duration) -> Result<()> {
    if let Some(reason) = node::why_impossible() {
        bail!("this machine cannot run a node, because {reason}");
    }
    let images = flink_images::counters()?;
    let mut node = start(lifetime)?;
    node.load(&images)?;
    println!(
        "It has the images {} and {}. Ctrl-C ends it.",
        node::box_image(),
        node::counter_image("RELEASE")
    );
    while node.is_running() {
        std::thread::sleep(Duration::from_secs(1));
    }
    Ok(())
}

/// Builds before the node starts, since a build beside it starves its pods.
fn build_tests() -> Result<PathBuf> {
    let built = process::cargo()
        .args([
            "test",
            "--locked",
            "--test",
            "cli",
            "--no-run",
            "--message-format=json-render-diagnostics",
        ])
        .current_dir(PROJECT)
        .stderr(std::io::stderr())
        .output()?;
    ensure!(built.status.success(), "the tests did not build");
    let mut messages = serde_json::Deserializer::from_slice(&built.stdout)
        .into_iter::<Value>()
        .flatten();
    let tests = messages
        .find(|message| message["target"]["name"] == "cli" && message["executable"].is_string());
    Ok(tests
        .as_ref()
        .and_then(|message| message["executable"].as_str())
        .context("no test program was built")?
        .into())
}

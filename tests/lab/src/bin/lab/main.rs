//! The lab's commands, run as `cargo lab` and `cargo demo`.

mod demo;
mod flink;
mod node;

use anyhow::Result;
use clap::Parser;
use streamops_lab::{bench, tools};

use streamops_lab::scene::Scene;

/// A real Kubernetes control plane on loopback, with stand-ins for the operators
#[derive(Parser)]
#[command(bin_name = "cargo lab")]
enum Command {
    /// Start a cluster with example resources, and keep it until Ctrl-C
    Up,
    /// Show the plugin at work on that cluster
    Demo {
        /// Keep the cluster afterwards, until Ctrl-C
        #[arg(long)]
        keep: bool,
    },
    /// Measure the plugin beside curl, kubectl and Helm
    Bench(bench::Options),
    /// Judge the plugin against real Flink, which is installed with pip
    Flink(flink::Args),
    /// Judge the plugin on a real node, with real pods
    Node(node::Args),
    /// Print the path of each program, installing it first if need be
    Install {
        /// By default, all that the lab can install
        programs: Vec<String>,
    },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Up => Scene::set(streamops_lab::risingwave::Release::Newest)?.keep(None),
        Command::Demo { keep } => demo::run(keep),
        Command::Bench(options) => {
            let plugin = options
                .plugin
                .clone()
                .map_or_else(|| demo::build_plugin(&["--release"]), Ok)?;
            bench::run(&options, plugin)
        }
        Command::Flink(args) => flink::run(args),
        Command::Node(args) => node::run(args),
        Command::Install { mut programs } => {
            if programs.is_empty() {
                programs.extend(tools::installable().map(Into::into));
            }
            for program in programs {
                println!("{}", tools::find_or_install(&program)?.display());
            }
            Ok(())
        }
    }
}

//! The benchmarks of `docs/reference/performance.md`: the plugin and its peers, taking turns
//! against the same API server.

pub mod fleet;
mod growth;
mod measure;
mod reaction;
mod recorder;
mod single;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::measure::Programs;
use crate::{Crds, Lab};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    /// --help and static completion
    Start,
    /// history and status of one resource, near and far
    Read,
    Rollback,
    /// status -A and check -A
    Fleet,
    /// record --watch over 1,000 jobs and 10,000 changes
    Recorder,
    /// From the operator's last write to the plugin's exit
    Exit,
    /// The plugin's share of the meta outage
    Outage,
    /// Inputs at a size, and at ten times that
    Growth,
}

#[derive(clap::Args)]
pub struct Options {
    /// What to measure [default: everything]
    parts: Vec<Part>,

    /// Measure this kubectl-streamops, and not a release build of this checkout
    #[arg(long, value_name = "FILE")]
    pub plugin: Option<PathBuf>,

    /// The sizes of the fleets
    #[arg(
        long,
        value_name = "COUNT",
        value_delimiter = ',',
        default_value = "1000,10000"
    )]
    jobs: Vec<usize>,

    /// Keep the clusters, and measure once for each line on stdin: the parts that it names, or else
    /// all
    #[arg(long)]
    repeat: bool,
}

pub fn run(options: &Options, plugin: PathBuf) -> Result<()> {
    use clap::ValueEnum;
    ensure!(
        plugin.ends_with("kubectl-streamops"),
        "kubectl finds the plugin only under the name kubectl-streamops"
    );
    let programs = Programs::find(std::path::absolute(plugin)?)?;
    let parts = if options.parts.is_empty() {
        Part::value_variants()
    } else {
        &options.parts
    };
    let lab = Lab::try_start(Crds::NEWEST)?;
    let sizes: &[_] = if parts.contains(&Part::Fleet) {
        &options.jobs
    } else {
        &[]
    };
    let fleets = sizes
        .iter()
        .map(|jobs| fleet::Fleet::start(*jobs))
        .collect::<Result<Vec<_>>>()?;
    let measure = |parts: &[Part]| {
        parts.iter().try_for_each(|part| match part {
            Part::Start => single::start(&programs, &lab),
            Part::Read => single::reads(&programs, &lab),
            Part::Rollback => single::rollback(&programs, &lab),
            Part::Fleet => fleets.iter().try_for_each(|fleet| fleet.measure(&programs)),
            Part::Recorder => recorder::measure(&programs),
            Part::Growth => growth::measure(&programs, &lab),
            Part::Exit => reaction::exit(&programs, &lab),
            Part::Outage => reaction::outage(&programs),
        })
    };
    if !options.repeat {
        return measure(parts);
    }
    eprintln!(
        "Ready, with {}. Press Enter to measure, or Ctrl-D to end.",
        lab.kubeconfig().display()
    );
    for line in std::io::stdin().lines() {
        let named: Vec<_> = line?
            .split_whitespace()
            .filter_map(|word| Part::from_str(word, true).ok())
            .collect();
        match measure(if named.is_empty() { parts } else { &named }) {
            Ok(()) => eprintln!("Done."),
            Err(error) => eprintln!("Error: {error:#}"),
        }
    }
    Ok(())
}

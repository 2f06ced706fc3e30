//! Runs the scenarios that need real Flink.

use anyhow::{Result, ensure};
use streamops_lab::process;
use streamops_lab::real_flink::RealOperator;

#[derive(clap::Args)]
pub struct Args {
    /// Run every scenario, and not only the essential one
    #[arg(long)]
    all: bool,

    /// Run the scenarios whose names start so, as in `rollbacks` or `recovery::a_lost`
    #[arg(conflicts_with = "all")]
    scenario: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    let mut test = process::cargo();
    let filter = match (&args.scenario, args.all) {
        (Some(scenario), _) => format!("real_flink::{scenario}"),
        (None, true) => "real_flink::".into(),
        (None, false) => "real_flink::essentials".into(),
    };
    test.args([
        "test",
        "--locked",
        "--test",
        "cli",
        "--",
        "--ignored",
        "--test-threads=1",
        &filter,
    ]);
    match RealOperator::from_environment()? {
        Some(operator) => println!("Real Flink under the real operator {}", operator.release),
        None => {
            println!(
                "Real Flink under the operator's stand-in, which cannot run the session job's \
                 scenario"
            );
            test.args(["--skip", "session_job"]);
        }
    }
    ensure!(test.status()?.success(), "a scenario failed");
    Ok(())
}
